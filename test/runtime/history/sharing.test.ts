import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SECOND_MS } from '../../../model/time.ts';
import { sharesOf } from '../../../runtime/history/sharing/turns.ts';
import { HistoryWorld } from '../../simulation/history/world.ts';
import { historyWith } from '../../support/config.ts';
import { range } from '../../support/world.ts';

function worldWithBacklog(events, pipeline) {
  const world = new HistoryWorld(historyWith({ batchSize: 4, ...pipeline }));
  world.kafka.recreate(4);
  for (const n of range(events)) world.kafka.produce(n % 4, `{"n":${n}}`);
  return world;
}

const loaded = async (world) => {
  await world.transfer();
  return world.bigQuery.rows.toSorted((a, b) => a - b);
};

test('four consumers catch up in under a third of the simulated time of one', async () => {
  const times = [];
  for (const consumers of [1, 4]) {
    const world = worldWithBacklog(400, { consumers });
    world.fate.ofCall = (call) => ({ delayMs: call === 'kafka.fetch' ? SECOND_MS : 20 });
    const began = world.timeline.now();
    expect(await world.wake()).toMatchObject({ loads: [{ rows: 400 }], problems: [] });
    times.push(world.timeline.now() - began);
    expect(await loaded(world)).toEqual(range(400));
  }
  expect(times[1]).toBeLessThan(times[0] / 3);
});

test('a pipeline that keeps up calls no other function', async () => {
  const world = worldWithBacklog(12, { consumers: 4 });
  expect((await world.wake()).loads).toMatchObject([{ rows: 12 }]);
  expect(world.calls).not.toContain('function.turn');
});

test.each(['lost request', 'lost reply'])(
  'after a %s the run reads on by itself',
  async (fault) => {
    const world = worldWithBacklog(100, { consumers: 4 });
    world.fate.ofCall = (call) => ({
      delayMs: 20,
      fault: call === 'function.turn' ? fault : undefined,
    });
    expect(await world.wake()).toMatchObject({ outcome: 'finished', loads: [{ rows: 100 }] });
    expect(world.logged.map(({ line }) => line)).toEqual(Array(3).fill('backlog not shared'));
    expect(await loaded(world)).toEqual(range(100));
  },
);

test("a turn is refused for a topic that is not the table's", async () => {
  const world = worldWithBacklog(4, {});
  const [source] = await world.kafka.partitions('other');
  const positions = [{ source, from: 0, firstSeen: 0 }];
  const turn = { table: 'person_events', positions, maxFiles: 1, deadline: Number.MAX_VALUE };
  await expect(world.ask((it) => it.takeTurn(turn))).rejects.toThrow('does not read that topic');
});

test('each partition is in one share, and the shares stay within the room for files', () => {
  const count = (max) => fc.integer({ min: 1, max });
  const ends = fc.array(count(20), { minLength: 1, maxLength: 40 });
  fc.assert(
    fc.property(ends, count(16), count(300), (all, consumers, room) => {
      const positions = all.map((end, partition) => ({
        source: { partition, earliest: 0, end },
        from: 0,
      }));
      const shares = sharesOf(positions, { consumers, batchSize: 10, room });
      const dealt = shares.flatMap((share) => share.positions.map((it) => it.source.partition));
      expect(dealt.toSorted((a, b) => a - b)).toEqual([...all.keys()]);
      expect(shares.length).toBeLessThanOrEqual(consumers);
      expect(shares.every(({ maxFiles }) => maxFiles > 0)).toBe(true);
      expect(shares.reduce((sum, { maxFiles }) => sum + maxFiles, 0)).toBeLessThanOrEqual(room);
    }),
    { seed: 1 },
  );
});
