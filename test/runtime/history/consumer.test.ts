import { expect, test } from 'vitest';
import { HOUR_MS } from '../../../model/time.ts';
import { FirnError } from '../../../runtime/core/errors.ts';
import { worldWithEvents } from '../../support/history-world.ts';
import { failCalls } from '../../support/world.ts';

const messagesOf = ({ problems }) => problems.map(({ message }) => message);

test('a backlog is caught up in batches, each named by the end of the one before', async () => {
  const world = worldWithEvents(7, { batchSize: 3 });
  world.kafka.produce(0, null, 5);
  expect(await world.wake()).toMatchObject({
    outcome: 'finished',
    loads: [{ rows: 7 }],
    problems: [],
  });
  expect(
    [...world.archive.files.values()].map(({ name, metadata }) => [
      name,
      metadata.end,
      metadata.tombstones,
    ]),
  ).toEqual([
    ['events/person_events/id1_0_0000000000000000.jsonl', '3', '0'],
    ['events/person_events/id1_0_0000000000000003.jsonl', '6', '0'],
    ['events/person_events/id1_0_0000000000000006.jsonl', '13', '1'],
  ]);
  expect(world.calls.filter((call) => /create|commit/.test(call)).slice(0, 2)).toEqual([
    'archive.create',
    'kafka.commit',
  ]);
  expect(world.kafka.logs[0].committed).toBe(13);
});

test('offsets lost to retention are named, once', async () => {
  const world = worldWithEvents(2);
  await world.wake();
  for (const n of [3, 4, 5]) world.kafka.produce(0, `{"n":${n}}`);
  world.kafka.logs[0].earliest = 4;
  expect(messagesOf(await world.wake())).toEqual([
    'Kafka deleted offsets 2 to 3 of person partition 0 before they were read',
  ]);
  expect(messagesOf(await world.wake())).toEqual([]);
  await world.transfer();
  expect(world.bigQuery.rows).toEqual([1, 2, 5]);
});

test('a topic that is made anew is named, and read from its start', async () => {
  const world = worldWithEvents(2);
  await world.wake();
  world.kafka.recreate(1);
  world.kafka.produce(0, '{"n":3}');
  expect(messagesOf(await world.wake())).toEqual([expect.stringContaining('made anew')]);
  await world.transfer();
  expect(world.bigQuery.rows).toEqual([1, 2, 3]);
});

test('a partition that has shrunk is named', async () => {
  const world = worldWithEvents(5);
  await world.wake();
  world.kafka.logs[0].end = 3;
  expect(messagesOf(await world.wake())).toEqual([
    expect.stringContaining("ends at offset 3, before the archive's 5"),
  ]);
});

test('the consumer stops before 10,000 files await a transfer, and goes on after one', {
  tags: 'long',
}, async () => {
  const world = worldWithEvents(10_050, { batchSize: 1 });
  world.fate.ofCall = () => ({ delayMs: 0 });
  const { messages } = world.kafka.logs[0];
  world.kafka.fetch = async (_, offset) => ({ messages: [messages[offset]], next: offset + 1 });
  expect(messagesOf(await world.wake())).toEqual([
    expect.stringContaining('9000 files await a transfer'),
  ]);
  world.stateBucket.objects.clear();
  await world.wake();
  expect(world.archive.files.size).toBe(9000);
  await world.transfer();
  expect(messagesOf(await world.wake())).toEqual([]);
  await world.transfer();
  expect(world.bigQuery.rows).toHaveLength(10_050);
});

test('a failed transfer and an unreachable broker each raise their alert', async () => {
  const world = worldWithEvents(1);
  await world.wake();
  world.fate.ofJob = () => ({ durationMs: 1000, fails: true });
  await world.transfer();
  failCalls(world, /kafka.partitions/, new FirnError('unavailable', 'no broker', ''));
  await world.pass(HOUR_MS);
  await world.wake();
  expect(world.logged.map(({ line }) => line)).toEqual([
    'transfer failed',
    'slice failed',
    'consumer behind',
  ]);
});
