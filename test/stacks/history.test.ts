import { expect, test } from 'vitest';
import { checkConfig } from '../../model/config/check.ts';
import { lockEntriesOf } from '../../model/lock/entries.ts';
import { EMPTY_LOCK, forgetInLock, updateLock } from '../../model/lock/lock.ts';
import { retentionsOf } from '../../model/privacy/deletions.ts';
import { historyConfig, historyWith } from '../support/config.ts';
import { resourcesOf, synth } from '../support/synth.ts';

const COLUMN = { columns: [{ name: 'id', type: 'INTEGER' }] };
const entries = (pipeline = {}, topic = COLUMN) =>
  lockEntriesOf(checkConfig(historyConfig(pipeline, topic)));
const LOCK = updateLock(EMPTY_LOCK, entries());

test('minimal', async () => {
  const stacks = synth(historyConfig());
  expect(JSON.stringify(stacks)).not.toContain('snowflake');
  const addresses = resourcesOf(stacks).map(({ stack, address }) => `${stack} ${address}\n`);
  await expect(addresses.sort().join('')).toMatchFileSnapshot('../fixtures/history-addresses.txt');

  const only = (kind) => resourcesOf({ history: stacks.history }, kind)[0];
  expect(only('google_bigquery_table')).toMatchObject({
    deletion_protection: true,
    time_partitioning: { type: 'MONTH', field: 'timestamp' },
  });
  expect(only('google_bigquery_data_transfer_config')).toMatchObject({
    schedule: 'every 1 hours',
    params: {
      data_path_template: 'gs://firn-acme-e95485aa-archive-digital/events/person_events/*.jsonl',
      destination_table_name_template: 'person_events',
      write_disposition: 'APPEND',
    },
  });
  const config = resourcesOf(stacks, 'google_storage_bucket_object').find(({ name }) =>
    name.startsWith('config/'),
  );
  expect(config.depends_on).toEqual([expect.stringContaining('data_transfer_config')]);
  expect(only('google_storage_bucket').lifecycle_rule).toBeUndefined();
  expect(only('google_cloud_scheduler_job').schedule).toMatch(/-59\/2 /);
});

test.each([
  ['15 minutes', 'every 15 minutes'],
  ['1h 30m', 'every 90 minutes'],
  ['every 2 hours', 'every 2 hours'],
  ['1d', 'every 24 hours'],
  ['every day 09:00', 'every day 09:00'],
  ['1st,3rd monday of month 15:30', '1st,3rd monday of month 15:30'],
])('the transfer schedule %s is "%s"', (transfer, schedule) => {
  expect(historyWith({ transfer }).transfer).toBe(schedule);
});

test.each([
  [{ transfer: '5m' }, {}, 'is too short'],
  [{ transfer: 'every 5 minutes synchronized' }, {}, 'is too short'],
  [{ transfer: '0 * * * *' }, {}, 'is not a schedule'],
  [{ retention: '14m' }, {}, 'is not a period'],
  [{ archiveRetention: '1 year' }, {}, 'set retention to 12 months or less'],
  [{ retention: '1 year', archiveRetention: '90 days' }, {}, 'use 12 months or more'],
  [{ interval: '7m' }, {}, 'does not divide half an hour'],
  [{ kafka: { brokers: ['b:1'], sasl: 'PLAIN' } }, {}, 'kafka.secret is missing'],
  [{}, { columns: [{ name: 'Payload' }] }, 'is a column of the table already'],
])('the config %j %j is refused', (pipeline, topic, message) => {
  expect(() => historyWith(pipeline, topic)).toThrow(message);
});

test.each([
  [{ location: 'EU' }, COLUMN, 'a new one would append all history again'],
  [{ dataset: 'other' }, COLUMN, 'a new one would append all history again'],
  [{ name: 'other' }, COLUMN, 'put the name back, or give other another dataset'],
  [{ name: 'other', dataset: 'other' }, COLUMN, 'keep digital in the config with retired: true'],
  [
    {},
    { table: 'other' },
    'keep its topic with retired: true, or run `firn forget digital/person_events`',
  ],
  [{}, {}, 'a column can only be added'],
  [{}, { columns: [{ name: 'id' }] }, 'id INTEGER would be replaced by column'],
])('the edit %j %j is refused', (pipeline, topic, message) => {
  expect(() => updateLock(LOCK, entries(pipeline, topic))).toThrow(message);
});

test('a column is only forgotten with its table, and a forgotten table never returns', () => {
  expect(() => forgetInLock(LOCK, entries({}, {}), 'digital/person_events/id')).toThrow(
    'edit the config first',
  );
  const renamed = entries({}, { table: 'other' });
  const lock = updateLock(forgetInLock(LOCK, renamed, 'digital/person_events').lock, renamed);
  const both = entries({
    topics: ['other', 'person_events'].map((table) => ({ topic: 'person', table })),
  });
  expect(() => updateLock(lock, both)).toThrow('would append all history to it again');
});

test('only archiveRetention brings a right to delete archived events, and Terraform sets no expiry', () => {
  const resources = (pipeline) => resourcesOf({ history: synth(historyConfig(pipeline)).history });
  // The deployed config holds the settings.
  const isInfrastructure = ({ address }) => !address.startsWith('google_storage_bucket_object');
  const added = (pipeline, base = {}) => {
    const before = new Set(resources(base).map((it) => JSON.stringify(it)));
    return resources({ ...base, ...pipeline })
      .filter(isInfrastructure)
      .filter((it) => !before.has(JSON.stringify(it)));
  };
  const both = { retention: '14 months', archiveRetention: '2 years' };
  expect(added({ retention: '14 months' })).toEqual([]);
  expect(added(both, { retired: true })).toEqual([]);
  const grants = added(both);
  expect(grants).toMatchObject([{ role: 'roles/storage.objectUser' }]);
  expect(grants[0].condition.expression.replaceAll(grants[0].bucket, 'B').split(' || ')).toEqual(
    ['events', 'dead-letters', 'kept'].map(
      (folder) => `resource.name.startsWith('projects/_/buckets/B/objects/${folder}/')`,
    ),
  );
});

test.each([
  ['12 months', '365 days'],
  ['365 days', '1 year'],
  ['30 days', '1 month'],
])('a retention of %s goes with an archiveRetention of %s', (retention, archiveRetention) => {
  expect(retentionsOf(checkConfig(historyConfig({ retention, archiveRetention })))).toMatchObject([
    { pipeline: 'digital', key: 'retention', period: retention },
    { pipeline: 'digital', key: 'archiveRetention' },
  ]);
});

test('the consumer may always delete the copies of a reload, and nothing else in the archive', () => {
  const grants = resourcesOf(synth(historyConfig()), 'google_storage_bucket_iam_member').filter(
    ({ bucket, role }) => bucket.includes('archive') && role === 'roles/storage.objectUser',
  );
  expect(grants.map(({ condition }) => condition.expression)).toEqual([
    expect.stringMatching(/^resource.name.startsWith\('[^']+\/objects\/backfills\/'\)$/),
  ]);
});

test("a registry's login, hashing, columns from schemas and consumers get what they need", () => {
  const schemaRegistry = { url: 'https://registry.example.com', secret: 'registry-login' };
  const topic = { columnsFromSchema: true, hashFields: ['user.id'] };
  const { history } = synth(historyConfig({ schemaRegistry, consumers: 4 }, topic));
  const all = (kind) => resourcesOf({ history }, kind);
  expect(all('google_secret_manager_secret_iam_member').map((it) => it.secret_id)).toEqual([
    'firn-acme-hash-key',
    'registry-login',
  ]);
  expect(all('google_bigquery_table')[0].lifecycle).toMatchObject({
    prevent_destroy: true,
    ignore_changes: expect.arrayContaining(['schema', 'clustering']),
  });
  expect(all('google_cloudfunctions2_function')[0].service_config.max_instance_count).toBe(23);
  expect(all('google_cloud_run_service_iam_member').map((it) => it.member)).toContainEqual(
    expect.stringContaining('runtime_function_account'),
  );
});

test.each([
  [{ columnsFromSchema: true }, 'columnsFromSchema has added'],
  [{ envelope: 'debezium' }, 'cdc_op'],
])('%j cannot be taken back, which would drop columns', (topic, what) => {
  const pipeline = { schemaRegistry: { url: 'https://registry.example.com' } };
  const lock = updateLock(EMPTY_LOCK, entries(pipeline, topic));
  expect(() => updateLock(lock, entries(pipeline, {}))).toThrow(what);
});
