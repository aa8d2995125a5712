import { createHash, createHmac } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { checkConfig } from '../../model/config/check.ts';
import { histories } from '../../model/kinds/history/settings.ts';
import { historyPipeline } from '../../runtime/history/pipeline.ts';
import {
  REGISTRY_USER,
  startApicurio,
  withGuids,
  withLogin,
  withOutage,
} from './support/apicurio.ts';
import { produceWithConfluent, python } from './support/confluent.ts';
import { HASH_KEY_TEXT } from './support/google.ts';
import { deployEndToEnd } from './support/history-end-to-end.ts';
import { startKafka } from './support/kafka.ts';
import { AVRO, avroRecord, JSON_SCHEMA, KEY_ID, PROTOBUF } from './support/schema-samples.ts';

const STANDARD_COLUMNS = {
  timestamp: 'TIMESTAMP',
  payload: 'JSON',
  kafka_topic: 'STRING',
  kafka_partition: 'INTEGER',
  kafka_offset: 'INTEGER',
};
const KEY_COLUMN = { name: 'key_id', type: 'INTEGER', from: 'key', path: 'id' };

/** Recent, since the broker deletes a message that is a week old. */
const anHourAgo = new Date(Date.now() - 3_600_000);
const SENT = { time: anHourAgo.getTime(), timestamp: anHourAgo.toISOString().replace('Z', '000Z') };

let kafka;
let apicurio;
beforeAll(async () => {
  apicurio = await startApicurio();
  kafka = await startKafka();
});
afterAll(async () => {
  kafka?.stop();
  await apicurio?.stop();
});

async function deploy(topic, schemaRegistry = { url: apicurio.url }) {
  const cloud = await deployEndToEnd(kafka, { pipeline: { schemaRegistry }, topic });
  const produce = (messages, registry = apicurio) =>
    produceWithConfluent(kafka, registry, cloud.topic, messages);
  return { ...cloud, produce };
}

const avro = (name, fields, value) => ({ format: 'AVRO', schema: avroRecord(name, fields), value });
const visit = (n) => ({ value: avro('Visit', { n: 'long' }, { n }) });
const messageOf = ({ key, value }, options = {}) => ({
  key: { ...key, ...options },
  value: { ...value, ...options },
});

test.each([
  ['Avro', AVRO, {}],
  ['Protobuf, registered as a descriptor', PROTOBUF, {}],
  ['Protobuf, registered as text', PROTOBUF, { asSource: true }],
  ['JSON Schema', JSON_SCHEMA, {}],
])('%s: keys and values arrive exact, in columns from the schema', async (_, sample, options) => {
  const cloud = await deploy({
    columnsFromSchema: true,
    keyFormat: 'registry',
    columns: [KEY_COLUMN],
  });
  await cloud.produce([{ ...messageOf(sample, options), time: SENT.time }]);
  const rows = await cloud.load();
  expect(await cloud.deadLetters()).toEqual([]);
  expect(await cloud.columns()).toEqual({
    ...STANDARD_COLUMNS,
    key_id: 'INTEGER',
    ...sample.columns,
  });
  expect(rows).toEqual([
    {
      timestamp: SENT.timestamp,
      kafka_topic: cloud.topic,
      kafka_partition: 0,
      kafka_offset: 0,
      key_id: KEY_ID,
      payload: sample.payload,
      ...sample.cells,
    },
  ]);
});

test('one topic mixes the three formats, with the ids in headers', async () => {
  const registry = await withGuids(apicurio);
  const cloud = await deploy(
    { keyFormat: 'registry', columns: [KEY_COLUMN] },
    { url: registry.url },
  );
  const samples = [AVRO, PROTOBUF, JSON_SCHEMA];
  await cloud.produce(
    samples.map((it) => messageOf(it, { idInHeader: true })),
    registry,
  );
  const rows = await cloud.load();
  expect(await cloud.deadLetters()).toEqual([]);
  expect(rows.map(({ key_id, payload }) => [key_id, payload])).toEqual(
    samples.map(({ payload }) => [KEY_ID, payload]),
  );
  // Protobuf's key and value are two messages of one schema.
  expect(registry.seen(/^GET \/schemas\/guids\//)).toHaveLength(5);
  expect(registry.seen(/^GET \/schemas\/ids\//)).toEqual([]);
});

test("a key may be a bare value, and the row's time is the event's own", async () => {
  const cloud = await deploy({
    columnsFromSchema: true,
    keyFormat: 'registry',
    columns: [{ name: 'whole_key', from: 'key' }],
  });
  const fields = { timestamp: { type: 'long', logicalType: 'timestamp-micros' } };
  const value = avro('Tick', fields, { timestamp: python.datetime('1971-02-03T04:05:06.000007Z') });
  await cloud.produce([
    { key: { format: 'AVRO', schema: { type: 'string' }, value: 'Zoë' }, value },
    { key: { format: 'AVRO', schema: { type: 'long' }, value: KEY_ID }, value },
  ]);
  expect(await cloud.load()).toMatchObject([
    { whole_key: 'Zoë', timestamp: '1971-02-03T04:05:06.000007Z' },
    { whole_key: '-9223372036854775808' },
  ]);
});

test('a new version of a schema gets its column, with no deploy', async () => {
  const cloud = await deploy({ columnsFromSchema: true });
  await cloud.produce([visit(1)]);
  expect(await cloud.load()).toMatchObject([{ n: 1 }]);
  expect(await cloud.columns()).toEqual({ ...STANDARD_COLUMNS, n: 'INTEGER' });

  const fields = { n: 'long', day: ['null', { type: 'int', logicalType: 'date' }] };
  const newer = { value: avro('Visit', fields, { n: 2, day: python.date('2026-03-01') }) };
  await cloud.produce([newer, visit(3)]);
  expect(await cloud.load()).toMatchObject([
    { n: 1, day: null },
    { n: 2, day: '2026-03-01' },
    { n: 3, day: null },
  ]);
  expect(await cloud.columns()).toEqual({ ...STANDARD_COLUMNS, n: 'INTEGER', day: 'DATE' });
});

test('a registry that is down is an error, nothing is stored, and the next run catches up', async () => {
  const registry = await withOutage(apicurio);
  const cloud = await deploy({}, { url: registry.url });
  await cloud.produce([visit(1), visit(2)]);
  registry.isDown = true;
  expect(await cloud.run()).toMatchObject({
    outcome: 'unfinished',
    problems: [{ message: expect.stringMatching(/schema registry.*503/) }],
  });
  expect(await cloud.files('')).toEqual({});

  registry.isDown = false;
  expect((await cloud.run()).problems).toEqual([]);
  await cloud.transfer();
  expect(await cloud.rows()).toMatchObject([{ payload: { n: 1 } }, { payload: { n: 2 } }]);
  expect(await cloud.deadLetters()).toEqual([]);
});

test('a corrupt message and an unknown id keep their bytes, and replay loads the second once it is known', async () => {
  const cloud = await deploy({ columnsFromSchema: true });
  const known = await apicurio.register('known', avroRecord('Known', { word: 'string' }));
  const framed = (id, body) => `00${id.toString(16).padStart(8, '0')}${body}`;
  // A string of five bytes that ends after two, and the long 300.
  const [corrupt, early] = [framed(known, '0ac3a9'), framed(known + 1, 'd804')];
  const values = [corrupt, early, framed(known, '046f6b')];
  await cloud.produce(values.map((hex) => ({ value: python.bytes(hex) })));
  expect(await cloud.load()).toMatchObject([{ kafka_offset: 2, word: 'ok' }]);
  const letters = await cloud.deadLetters();
  expect(
    letters.map(({ value, encoding }) => Buffer.from(value, encoding).toString('hex')),
  ).toEqual([corrupt, early]);
  expect(letters).toMatchObject([
    { offset: 0, reason: expect.stringContaining(`schema ${known}`) },
    { offset: 1, reason: `the registry has no schema ${known + 1}` },
  ]);

  // Apicurio numbers its schemas in turn.
  expect(await apicurio.register('late', avroRecord('Late', { amount: 'long' }))).toBe(known + 1);
  expect(await cloud.firn('replay', 'digital')).toMatchObject({
    status: 0,
    stdout: `digital: 1 event archived for the next transfer; 1 dead letter left\n  person_events: ${letters[0].reason}\n`,
  });
  expect(await cloud.load()).toMatchObject([
    { kafka_offset: 1, amount: 300, payload: { amount: 300 } },
    { kafka_offset: 2, word: 'ok' },
  ]);
  expect((await cloud.pipeline.verify({ repair: false })).differences).toEqual([]);
});

test('the doctor and the bundle log in from Secret Manager, and show the login nowhere', async () => {
  const registry = await withLogin(apicurio);
  const cloud = await deploy({}, { url: registry.url, secret: 'registry' });
  await cloud.produce([visit(1)]);
  let login;
  const secret = () => ({ json: { payload: { data: btoa(JSON.stringify(login)) } } });
  cloud.google.script(/secrets\/registry\//, secret, Infinity);
  const expectNoLogin = (output) => {
    for (const text of [login.password, btoa(`${login.username}:${login.password}`)])
      expect(JSON.stringify(output)).not.toContain(text);
  };
  const { wake, logs } = await cloud.bundle();

  login = { ...REGISTRY_USER, password: 'hunter2' };
  const refused = await cloud.firn('doctor');
  expect(refused.status).toBe(1);
  expect(refused.stdout).toMatch(/failed +schema registry.*401.*\n.*the secret registry/);
  expect(await wake()).toMatchObject({ outcome: 'unfinished', loads: 0 });
  expect(logs().filter(({ severity }) => severity === 'ERROR')).toHaveLength(1);
  expectNoLogin([refused, logs(), await cloud.pipeline.status()]);
  expect(await cloud.deadLetters()).toEqual([]);

  login = REGISTRY_USER;
  expect(await cloud.load()).toMatchObject([{ payload: { n: 1 } }]);
  const accepted = await cloud.firn('doctor');
  expect(accepted.stdout).toMatch(/ok +schema registry.*lists \d+ subjects?\n/);
  expect(accepted.stdout).toContain('1 of 1 recent events fit');
  expect(accepted.status).toBe(0);
  expectNoLogin([accepted, logs()]);
});

test('columns come from keys and headers, tombstones are kept, and what is left out is in no file', async () => {
  const cloud = await deploy({
    columnsFromSchema: true,
    tombstones: 'keep',
    excludeFields: ['user.email'],
    hashFields: ['user.id', { from: 'key' }],
    keyFormat: 'text',
    filter: [{ path: 'type', notIn: ['ping'] }],
    columns: [
      { name: 'person', from: 'key' },
      { name: 'trace', from: 'header', path: 'traceparent' },
    ],
  });
  const fields = { type: 'string', user: avroRecord('User', { id: 'long', email: 'string' }) };
  const user = { id: 9007199254740993n, email: 'ada@example.com' };
  const event = (type) => avro('Action', fields, { type, user });
  await cloud.produce([
    {
      key: 'lovelace',
      value: event('login'),
      headers: { traceparent: '00-ab-01', cookie: 'crumb' },
    },
    { key: 'lovelace', value: event('ping') },
    {
      key: 'lovelace',
      value: null,
      headers: { traceparent: '00-cd-01' },
      time: SENT.time,
    },
  ]);
  const hash = (text) =>
    `hmac:${createHmac('sha256', HASH_KEY_TEXT).update(createHash('sha256').update(text).digest()).digest('hex')}`;
  const [login, tombstone, ...others] = await cloud.load();
  expect(login).toMatchObject({ kafka_offset: 0, person: hash('lovelace'), trace: '00-ab-01' });
  expect(login.payload).toEqual({ type: 'login', user: { id: hash('9007199254740993') } });
  expect(login.user).toEqual(login.payload.user);
  expect(tombstone).toMatchObject({
    timestamp: SENT.timestamp,
    kafka_offset: 2,
    person: hash('lovelace'),
    trace: '00-cd-01',
    type: null,
    payload: null,
  });
  expect(others).toEqual([]);
  expect(JSON.stringify([await cloud.files(''), (await cloud.bundle()).logs()])).not.toMatch(
    /lovelace|ada@|9007199254740993|crumb|ping/,
  );
  expect((await cloud.pipeline.verify({ repair: false })).differences).toEqual([]);
});

// Last, since it stops both servers.
test('a reload fills a new column with the broker and the registry stopped', async () => {
  const cloud = await deploy({
    columnsFromSchema: true,
    keyFormat: 'registry',
    columns: [KEY_COLUMN],
  });
  const fields = { details: { type: 'map', values: 'string' } };
  await cloud.produce(
    ['9223372036854775807', 'many'].map((count) => ({
      key: AVRO.key,
      value: avro('Tally', fields, { details: { count } }),
    })),
  );
  const rows = await cloud.load();
  // The reload would otherwise wait for a transfer of its own.
  await cloud.ports.transfers.start('person_events');
  const files = await cloud.files('events/');
  kafka.kill();
  await apicurio.stop();

  const column = { name: 'count', type: 'INTEGER', path: 'details.count' };
  cloud.config.history[0].topics[0].columns.push(column);
  cloud.project.write('firn.yaml', stringify(cloud.config));
  const requested = await cloud.firn('reload', 'digital');
  expect(requested.status, requested.stderr).toBe(0);
  const [settings] = histories(checkConfig(cloud.config));
  expect(await historyPipeline(settings, cloud.ports).run({ trigger: 'manual' })).toMatchObject({
    reloads: [{ reloaded: 1, unfit: [{ values: 1, columns: ['count'] }] }],
    problems: [{ message: expect.stringContaining('Cannot connect to any broker') }],
  });
  expect(await cloud.rows()).toEqual([
    { ...rows[0], key_id: KEY_ID, count: 2n ** 63n - 1n },
    { ...rows[1], key_id: KEY_ID, count: null },
  ]);
  expect(await cloud.files('events/')).toEqual(files);
});
