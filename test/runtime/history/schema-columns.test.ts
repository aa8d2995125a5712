import { expect, test } from 'vitest';
import { LOG_LINES } from '../../../model/log-lines.ts';
import { FirnError } from '../../../runtime/core/errors.ts';
import { eventConverter } from '../../../runtime/history/rows.ts';
import { HASH_KEY, HistoryWorld } from '../../simulation/history/world.ts';
import { historyWith } from '../../support/config.ts';
import { avroRecord, eventOf, framed, REGISTRY, registryOf } from '../../support/history-events.ts';
import { failCalls } from '../../support/world.ts';

const SCHEMAS = {
  1: avroRecord({ n: 'int', amount: 'long' }),
  2: avroRecord({ n: 'int', amount: 'double', tags: { type: 'array', items: 'string' } }),
  3: avroRecord({
    n: 'int',
    Payload: 'int',
    _id: 'int',
    email: 'string',
    user: 'int',
    USER: 'int',
  }),
};

function worldWith(topic = {}) {
  const world = new HistoryWorld(historyWith(REGISTRY, { columnsFromSchema: true, ...topic }));
  world.registry = registryOf(SCHEMAS, world.timeline);
  return Object.assign(world, {
    send: (id, value) => world.kafka.produce(0, framed(id, SCHEMAS[id], value)),
  });
}

test('a new version of a schema brings its column before any row has it', async () => {
  const world = worldWith();
  world.send(1, { n: 1, amount: 5 });
  await world.wake();
  world.send(2, { n: 2, amount: 5.5, tags: ['a'] });
  failCalls(world, /addColumns/, new FirnError('unavailable', 'BigQuery is down', ''));
  expect(await world.wake()).toMatchObject({
    loads: [],
    problems: [{ message: 'BigQuery is down' }],
  });

  world.fate.ofCall = () => ({ delayMs: 1 });
  await world.wake();
  await world.transfer();
  expect(world.bigQuery.added).toEqual({ n: 'INTEGER', amount: 'INTEGER', tags: 'JSON' });
  const row = world.bigQuery.rowOf(2);
  expect([row.tags, row.amount, row.payload.amount]).toEqual([['a'], undefined, 5.5]);
  expect((await world.ask((it) => it.status())).streams).toMatchObject([
    { unfit: 1, deadLetters: 0 },
  ]);
});

test("the config's columns and field lists come before the schema's", async () => {
  const columns = [{ name: 'N', path: 'n' }];
  const world = worldWith({ columns, excludeFields: ['email'], hashFields: ['user'] });
  world.send(3, { n: 1, Payload: 2, _id: 3, email: 'a', user: 4, USER: 5 });
  await world.wake();
  await world.transfer();
  expect(world.bigQuery.added).toEqual({ N: 'STRING', user: 'STRING' });
  expect(world.bigQuery.rowOf(1)).toMatchObject({ N: '1', user: HASH_KEY.hash('4') });
  expect(world.logged).toContainEqual(expect.objectContaining({ fields: ['_id', 'USER'] }));
});

test('a column of another type in the table stops the consumer, and not the transfer', async () => {
  const world = worldWith();
  world.bigQuery.added.amount = 'DATE';
  world.send(1, { n: 1, amount: 5 });
  expect(await world.wake()).toMatchObject({
    loads: [],
    problems: [
      { message: 'person_events.amount is DATE, and its config or schema makes it INTEGER' },
    ],
  });
});

test('a table that has lost its columns gets them from the archive, with no registry', async () => {
  const world = worldWith();
  world.send(1, { n: 1, amount: 5 });
  await world.wake();
  world.bigQuery.added = {};
  world.registry = undefined;
  await world.wake();
  expect(world.bigQuery.added).toEqual({ n: 'INTEGER', amount: 'INTEGER' });
});

test('a registry that is down stops the batch and alerts, and makes no dead letter', async () => {
  const world = worldWith({ columnsFromSchema: false });
  world.kafka.produce(0, '{"n":1}');
  world.send(1, { n: 2, amount: 5 });
  failCalls(world, /registry/, new FirnError('unavailable', 'the registry is down', ''));
  expect((await world.wake()).problems).toMatchObject([{ message: 'the registry is down' }]);
  expect([world.archive.files.size, world.logged[0].line]).toEqual([0, LOG_LINES.sliceFailed]);

  world.fate.ofCall = () => ({ delayMs: 1 });
  expect((await world.wake()).loads).toMatchObject([{ rows: 2, deadLetters: 0 }]);
});

test('messages that were dead letters before the config had a registry are replayed', async () => {
  const world = worldWith({ columnsFromSchema: false });
  const { registry } = world;
  world.registry = undefined;
  world.send(1, { n: 1, amount: -200 });
  expect((await world.wake()).loads).toMatchObject([{ deadLetters: 1 }]);
  world.registry = registry;
  expect(await world.ask((it) => it.replay())).toEqual({ replayed: 1, left: 0 });
  await world.transfer();
  expect(world.bigQuery.rowOf(1).payload).toEqual({ n: 1, amount: -200 });
});

test('an integer that a FLOAT column would round is null there, and counted', async () => {
  const world = worldWith();
  world.send(2, { n: 1, amount: 123456789012345680000, tags: [] });
  // 2^53 + 1, which no library here can write from a number.
  world.kafka.produce(0, Buffer.from('0000000001048280808080808020', 'hex'));
  world.send(1, { n: 3, amount: 5 });
  await world.wake();
  await world.transfer();
  expect([1, 2, 3].map((n) => world.bigQuery.rowOf(n).amount)).toEqual([
    123456789012345680000,
    undefined,
    5,
  ]);
  expect((await world.ask((it) => it.status())).streams).toMatchObject([{ unfit: 1 }]);
});

test('a hash that a column from a schema cannot hold is counted', async () => {
  const schemaColumns = { columns: [{ name: 'user', type: 'INTEGER' }], covers: () => true };
  const [topic] = historyWith(REGISTRY, { columnsFromSchema: true, hashFields: ['user'] }).topics;
  const convert = eventConverter(topic, { schemaColumns, hashKey: HASH_KEY });
  const { line, unfit } = convert(eventOf({ value: { user: 4 } }));
  expect([JSON.parse(line).user, unfit]).toEqual([undefined, 1]);
  expect(convert(eventOf({ value: {} })).unfit).toBe(0);
});

test('a replay says why a letter fails now', async () => {
  const world = worldWith();
  world.kafka.produce(0, framed(4, SCHEMAS[1], { n: 1, amount: 5 }));
  await world.wake();
  world.registry = registryOf({ 4: avroRecord({ n: 'lnog' }) }, world.timeline);
  expect(await world.ask((it) => it.replay())).toEqual({
    replayed: 0,
    left: 1,
    reason: expect.stringContaining('person_events: the AVRO schema 4 cannot be compiled'),
  });
});
