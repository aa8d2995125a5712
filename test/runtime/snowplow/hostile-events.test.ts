import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Project } from '../../support/folder.ts';
import { contexts, described, event, snowplowConfig, transformed } from '../../support/snowplow.ts';

test.each([`\0\0\0\0\x07${event()}`, Buffer.from([0, 0, 0, 0, 7, 0xff])])(
  'Schema Registry frame %# is named in its bad row',
  (message) => {
    const { count, bad } = transformed([message]);
    expect(count).toBe(0);
    expect(bad[0].data.failure).toContain('Schema Registry frame');
  },
);

test('no odd entity or field keeps the events after it from loading', async () => {
  const deep = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;
  const entities = [
    `{"a":${deep},"a":1}`,
    `{"a":${deep}}`,
    '{"__proto__":{"a":null},"toJSON":1,"constructor":null,"":1,"A":1,"a":2}',
    `{"a":1e999,"b":-1e-99999999999,"c":${'9'.repeat(5000)}}`,
    '{"a":"\\ud800","a":1}',
    '{"a":"\\u0000"}',
    '1e999',
  ];
  const odd = [
    ...entities.map((data) => ({ contexts: contexts(described('com.acme/a/1-0-0', data)) })),
    { page_title: '\0\r\x7f\uffff', geo_latitude: '1e-9999', tr_total: '0e9999' },
    { true_tstamp: '9999-12-31 23:59:59.999999999', etl_tstamp: '0001-01-01 00:00:00' },
  ];
  const project = new Project();
  project.write('firn.yaml', stringify(snowplowConfig()));
  const events = [...odd, {}].map((fields, n) => `${event(n, fields)}\n`);
  project.write('topics/enriched/a', events.join(''));
  await project.run();
  const loaded = await project.query('SELECT txn_id FROM EVENTS ORDER BY 1');
  expect(loaded.flat()).toEqual([0, 2, 3, 5, 6, 7, 8, 9]);
});
