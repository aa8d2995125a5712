import { Consumer } from '@platformatic/kafka';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { startApicurio } from './support/apicurio.ts';
import { asAvro, asJson, startDebezium } from './support/debezium.ts';
import { deployEndToEnd } from './support/history-end-to-end.ts';
import { startKafka } from './support/kafka.ts';
import { startPostgres } from './support/postgres.ts';

const MAX = 2n ** 63n - 1n;
const topicOf = (connector) => `${connector}.public.people`;
const TOPICS = ['plain', 'wrapped', 'avro'].map(topicOf);

const BEFORE_THE_SNAPSHOT = `
  CREATE TABLE people (id bigint PRIMARY KEY, name text, email text, balance numeric(20, 4),
    rate numeric, born date, seen timestamptz, wakes timestamp, photo bytea);
  ALTER TABLE people REPLICA IDENTITY FULL;
  INSERT INTO people VALUES (${MAX}, 'Zoë', 'zoe@example.com', -1234567890123456.7891, 0.000000000125,
    '1969-12-31', '2026-03-01 12:00:00.123456+01', '2026-03-01 06:30:00.000001', '\\x00ff');`;
const CHANGES = `
  INSERT INTO people (id, name, email) VALUES (7, 'Bob', 'bob@example.com');
  UPDATE people SET name = 'Rob', balance = 0.5 WHERE id = 7;
  DELETE FROM people WHERE id = 7;`;

const NO_VALUES = { balance: null, rate: null, born: null, seen: null, wakes: null, photo: null };
const ZOE = {
  id: MAX,
  name: 'Zoë',
  balance: '-1234567890123456.7891',
  rate: '0.000000000125',
  born: '1969-12-31',
  seen: '2026-03-01T11:00:00.123456Z',
  wakes: '2026-03-01T06:30:00.000001',
  photo: 'AP8=',
};
const BOB = { ...NO_VALUES, id: 7, name: 'Bob' };
const ROB = { ...BOB, name: 'Rob', balance: '0.5' };

let kafka;
let apicurio;
let postgres;
let debezium;
let startedAt;

async function untilEachTopicHas(messages) {
  const consumer = new Consumer({
    clientId: 'test',
    groupId: 'test',
    bootstrapBrokers: kafka.brokers,
  });
  const check = async () => {
    const ends = [...(await consumer.listOffsets({ topics: TOPICS })).values()].flat();
    expect(ends.map(Number), await debezium.failures()).toEqual(TOPICS.map(() => messages));
  };
  await vi.waitFor(check, { timeout: 180_000, interval: 300 }).finally(() => consumer.close());
}

beforeAll(async () => {
  kafka = await startKafka();
  apicurio = await startApicurio();
  postgres = await startPostgres();
  startedAt = new Date().toISOString();
  await postgres.sql(BEFORE_THE_SNAPSHOT);
  for (const topic of TOPICS) await kafka.createTopic(topic);
  const connectors = { plain: asJson(false), wrapped: asJson(true), avro: asAvro(apicurio) };
  debezium = await startDebezium(kafka, postgres, connectors);
  await untilEachTopicHas(1);
  await postgres.sql(CHANGES);
  await untilEachTopicHas(5);
  await debezium.stop();
});
afterAll(async () => {
  kafka?.stop();
  await Promise.all([debezium, postgres, apicurio].map((server) => server?.stop()));
});

/** Loads a connector's topic, and checks what every converter must give. */
async function loadChanges(connector, { columns = [], ...topic }, pipeline = {}) {
  const cloud = await deployEndToEnd(kafka, {
    pipeline,
    topic: {
      topic: topicOf(connector),
      envelope: 'debezium',
      tombstones: 'keep',
      excludeFields: ['email'],
      columns: [{ name: 'key_id', type: 'INTEGER', from: 'key', path: 'id' }, ...columns],
      ...topic,
    },
  });
  const rows = await cloud.load();
  expect(await cloud.deadLetters()).toEqual([]);
  expect(rows).toMatchObject([
    { cdc_op: 'r', key_id: MAX, payload: { before: null, after: { id: MAX } } },
    { cdc_op: 'c', key_id: 7, payload: { before: null, after: { name: 'Bob' } } },
    { cdc_op: 'u', key_id: 7, payload: { before: { name: 'Bob' }, after: { name: 'Rob' } } },
    { cdc_op: 'd', key_id: 7, payload: { before: { name: 'Rob' }, after: null } },
    { cdc_op: null, key_id: 7, payload: null },
  ]);
  for (const { timestamp, payload } of rows.slice(0, -1)) {
    expect(Date.parse(timestamp)).toBe(payload.source.ts_ms);
    expect(Date.parse(timestamp)).toBeGreaterThan(Date.parse(startedAt));
  }
  expect(JSON.stringify(await cloud.files(''))).not.toContain('@example.com');
  return { cloud, rows };
}

test("Connect's JSON without schemas fills the columns that the config names", async () => {
  const { rows } = await loadChanges('plain', {
    keyFormat: 'json',
    columns: [
      { name: 'id', type: 'INTEGER' },
      { name: 'name' },
      { name: 'born', type: 'DATE', format: 'days' },
      { name: 'wakes', type: 'TIMESTAMP', format: 'microseconds' },
      { name: 'source_table', from: 'envelope', path: 'source.table' },
    ],
  });
  expect(rows).toMatchObject([
    { id: MAX, name: 'Zoë', born: ZOE.born, wakes: `${ZOE.wakes}Z`, source_table: 'people' },
    { id: 7, name: 'Bob' },
    { id: 7, name: 'Rob' },
    { id: 7, name: 'Rob' },
    { id: null, name: null },
  ]);
});

test.each([
  ["Connect's JSON with schemas", 'wrapped', 'json'],
  ["Apicurio's Avro", 'avro', 'registry'],
])("%s gives the table the row's own columns", async (_, connector, keyFormat) => {
  const pipeline = keyFormat === 'registry' ? { schemaRegistry: { url: apicurio.url } } : {};
  const { cloud, rows } = await loadChanges(
    connector,
    { keyFormat, columnsFromSchema: true },
    pipeline,
  );
  expect(rows).toMatchObject([ZOE, BOB, ROB, ROB, { ...NO_VALUES, id: null, name: null }]);
  expect(rows[0].payload.after).toEqual(ZOE);
  const columns = await cloud.columns();
  expect(columns).toMatchObject({
    id: 'INTEGER',
    balance: 'NUMERIC',
    rate: 'STRING',
    born: 'DATE',
    seen: 'TIMESTAMP',
    wakes: 'STRING',
  });
  expect(columns).not.toHaveProperty('email');
});
