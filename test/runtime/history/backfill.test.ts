import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../../model/time.ts';
import { rowDeriver } from '../../../runtime/history/backfill/rows.ts';
import { HASH_KEY } from '../../simulation/history/world.ts';
import { historyWith } from '../../support/config.ts';
import { converterFor, eventOf, outcomeOf } from '../../support/history-events.ts';
import { worldWithEvents } from '../../support/history-world.ts';
import { range } from '../../support/world.ts';

const NUMBER = { columns: [{ name: 'number', type: 'INTEGER', path: 'n' }] };

/** Archives a message with one config, and derives its row with another. */
function derive(before, after, message) {
  const { line } = converterFor(before)(eventOf(message));
  return rowDeriver(historyWith({}, after).topics[0], { hashKey: HASH_KEY })(line.trimEnd());
}

test('a derived row is the one that the consumer would have written', () => {
  const before = { columns: [{ name: 'old', type: 'JSON', path: 'a' }] };
  const after = {
    columns: [
      { name: 'a', type: 'JSON' },
      { name: 'b', type: 'NUMERIC' },
    ],
  };
  const tricky = fc.constant({ x: 1, payload: { y: ',"payload":' } });
  const number = fc.constantFrom('1.10', '9007199254740993', '123456789012345678901234', '-0', '7');
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), tricky), number, (a, b) => {
      const message = { value: `{ "a": ${JSON.stringify(a)}, "b": ${b} }` };
      const { line } = converterFor(after)(eventOf(message));
      expect(derive(before, after, message)).toEqual({ line, unfit: [] });
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('the time and the row stay, whatever the config now says, and the field lists apply', () => {
  const after = {
    timeField: 'sent',
    filter: [{ path: 'n', in: [0] }],
    excludeFields: ['email'],
    hashFields: ['id'],
    columns: [{ name: 'id' }, ...NUMBER.columns],
  };
  const value = { timestamp: '2026-01-01', sent: '2020-01-01', n: 'x', id: 7, email: 'a' };
  const derived = derive({}, after, { value });
  const id = HASH_KEY.hash('7');
  expect(derived.unfit).toEqual(['number']);
  expect(outcomeOf(derived)).toEqual({
    timestamp: '2026-01-01T00:00:00Z',
    id,
    payload: { timestamp: '2026-01-01', sent: '2020-01-01', n: 'x', id },
  });
});

test('a column of the key or a header is derived if they were archived whole, and else stays', () => {
  const whole = { name: 'k', from: 'key', type: 'JSON' };
  const added = [
    { name: 'id', from: 'key', path: 'id' },
    { name: 'user', from: 'header' },
    { name: 'trace', from: 'header' },
  ];
  const topic = (columns) => ({ keyFormat: 'json', tombstones: 'keep', columns });
  const headers = ['user', 'trace'].map((name) => [name, 'a']);
  const after = { ...topic([whole, ...added]), hashFields: [{ from: 'header', path: 'user' }] };
  const row = derive(topic([whole, added[1]]), after, { key: { id: 7 }, value: null, headers });
  expect(outcomeOf(row)).toEqual({
    timestamp: '2026-03-10T12:00:00.000Z',
    k: { id: 7 },
    id: '7',
    user: HASH_KEY.hash('a'),
  });
});

test('a key that was archived as text gives its fields once keyFormat says that it is JSON', () => {
  const whole = { name: 'k', from: 'key' };
  const after = {
    keyFormat: 'json',
    excludeFields: ['email'],
    columns: [whole, { name: 'id', from: 'key', path: 'id' }],
  };
  const row = derive({ columns: [whole] }, after, { key: { id: 7, email: 'a' }, value: {} });
  expect(outcomeOf(row)).toMatchObject({ k: '{"id":7}', id: '7' });
});

test('events from before the topic had an envelope are unwrapped, or read as the row itself', () => {
  const after = { envelope: 'debezium', excludeFields: ['email'], columns: [{ name: 'id' }] };
  const row = { id: 'a', email: 'b' };
  const text = (field) => ({ field, type: 'string' });
  const fields = [
    { field: 'after', type: 'struct', fields: [text('id'), text('email')] },
    text('op'),
  ];
  const wrapped = { schema: { type: 'struct', fields }, payload: { after: row, op: 'c' } };
  const timestamp = '2026-03-10T12:00:00.000Z';
  const derived = [wrapped, row].map((value) => derive({}, after, { value }));
  expect(derived.map(outcomeOf)).toEqual([
    { timestamp, cdc_op: 'c', id: 'a', payload: { after: { id: 'a' }, op: 'c' } },
    { timestamp, id: 'a', payload: { id: 'a' } },
  ]);
  expect(derived.map(({ unfit }) => unfit)).toEqual([[], ['cdc_op']]);
});

async function worldWithNewColumn(events, pipeline = {}) {
  const world = worldWithEvents(events, pipeline);
  await world.wake();
  await world.transfer();
  world.settings = historyWith(pipeline, NUMBER);
  const { id } = await world.ask((it) => it.reload({ force: false }));
  return Object.assign(world, {
    id,
    copies: () => [...world.archive.files.keys()].filter((name) => name.startsWith('backfills/')),
    finish: () => world.ask((it) => it.run({ trigger: 'manual' })),
  });
}

test('a reload copies only the files of other columns, and counts what does not fit', async () => {
  const world = worldWithEvents(1);
  world.kafka.produce(0, '{"n":2.5}');
  await world.wake();
  world.settings = historyWith({}, NUMBER);
  world.kafka.produce(0, '{"n":3}');
  await world.wake();
  world.kafka.partitions = async () => [];
  world.calls.length = 0;
  await world.ask((it) => it.reload({ force: false }));
  expect((await world.ask((it) => it.run({ trigger: 'manual' }))).reloads).toMatchObject([
    { reloaded: 1, unfit: [{ table: 'person_events', values: 1, columns: ['number'] }] },
  ]);
  const { rows } = world.bigQuery;
  expect(rows.map((n) => world.bigQuery.rowOf(n).number)).toEqual(['1', undefined, '3']);
  expect(world.calls.filter((call) => /archive.(read|delete)|fetch/.test(call))).toEqual([
    'archive.read',
    'archive.delete',
  ]);
});

test('a long backfill takes several runs, and the consumer reads on meanwhile', async () => {
  const world = await worldWithNewColumn(100, { batchSize: 1 });
  world.fate.ofCall = (call) => ({ delayMs: call === 'archive.read' ? 20 * SECOND_MS : 1 });
  world.kafka.produce(0, '{"n":101}');
  expect(await world.wake(MINUTE_MS)).toMatchObject({
    outcome: 'unfinished',
    loads: [{ rows: 1 }],
  });
  expect(world.copies()).toHaveLength(32);
  await world.finish();
  expect(world.calls.filter((call) => call === 'archive.read')).toHaveLength(100);
  expect(world.bigQuery.rows.map((n) => Number(world.bigQuery.rowOf(n).number))).toEqual(
    range(101),
  );
});

test('a column that is corrected while the table loads starts the reload over', async () => {
  const world = await worldWithNewColumn(1);
  await world.wake();
  world.settings = historyWith({}, { columns: [{ name: 'text', path: 'n' }] });
  await world.finish();
  expect([world.bigQuery.rowOf(1).text, world.copies()]).toEqual(['1', []]);
});

test('the copies go when the reload is cancelled, or its record is lost', async () => {
  for (const end of [
    (world) => world.ask((it) => it.cancelReload(world.id)),
    (world) => world.stateBucket.objects.clear(),
  ]) {
    const world = await worldWithNewColumn(40, { batchSize: 1 });
    await world.wake(SECOND_MS / 5);
    expect(world.copies()).not.toEqual([]);
    await end(world);
    await world.wake();
    expect(world.copies()).toEqual([]);
  }
});

test('copies are looked for once a day, and not at every run', async () => {
  const world = worldWithEvents(1);
  await world.wake();
  await world.archive.create('backfills/late.jsonl', '', {});
  await world.wake();
  expect(world.archive.files.size).toBe(2);
  await world.pass(DAY_MS);
  await world.wake();
  expect(world.archive.files.size).toBe(1);
});

test('a file that was edited stops the backfill by name, and the table stays', async () => {
  const world = await worldWithNewColumn(2);
  const [file] = world.archive.files.values();
  file.text = file.text.slice(0, -5);
  expect((await world.finish()).problems[0].message).toContain(
    `line 2 of ${file.name} is not a row`,
  );
  expect(world.bigQuery.rows).toEqual([1, 2]);
});
