import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ATOMIC_COLUMNS, EVENT_FIELDS } from '../../../model/kinds/snowplow/fields.ts';
import { snowflakeEvents } from '../../../runtime/adapters/snowflake/events.ts';
import { hasSamples, samplePath } from '../../support/samples.ts';
import { LOAD_TIME, transformed } from '../../support/snowplow.ts';

const read = (file) => readFileSync(samplePath(file), 'utf8');
const sample = (name) => ({
  ...transformed([read(`samples/snowplow/${name}.tsv`)]),
  expected: read(`samples/snowplow/${name}.sdk-expected.json`),
});

describe.skipIf(!hasSamples)("Snowplow's own test events", () => {
  test.each(['01-page-view-with-entities', '02-page-view-no-entities'])(
    '%s gives its row',
    (name) => {
      const { rows, bad, expected } = sample(name);
      const omitted = (key, value) =>
        value === null || key === 'geo_location' ? undefined : value;
      expect([rows, bad]).toEqual([
        [{ ...JSON.parse(expected, omitted), load_tstamp: LOAD_TIME }],
        [],
      ]);
    },
  );

  test('the invalid one gives its seven errors', () => {
    const { rows, bad, expected } = sample('03-seven-invalid-values');
    expect([rows, bad.map(({ data }) => data.failure)]).toEqual([[], [JSON.parse(expected)]]);
  });

  test('the fields and columns are those of the atomic schema', () => {
    const fields = JSON.parse(read('schemas/snowplow-atomic-fields.json'));
    const { types } = snowflakeEvents('ROLE', undefined);
    expect(EVENT_FIELDS.map(({ name }) => name)).toEqual(
      fields.slice(0, -1).map(({ name }) => name),
    );
    expect(ATOMIC_COLUMNS.map(({ name, type, required }) => [name, types[type], required])).toEqual(
      fields
        .filter(({ snowflakeType }) => snowflakeType)
        // One type in Snowflake.
        .map(({ name, snowflakeType, required }) => [
          name,
          snowflakeType.replace('SMALLINT', 'INTEGER'),
          required,
        ]),
    );
  });
});
