import { expect, test } from 'vitest';
import { historyKind } from '../../../model/kinds/history/kind.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../model/time.ts';
import { historyWith } from '../../support/config.ts';
import { worldWithEvents } from '../../support/history-world.ts';
import { range } from '../../support/world.ts';

const BOTH = { retention: '1 month', archiveRetention: '1 month' };
const [JANUARY, FEBRUARY, MARCH] = ['2026-01-31T23:59:59Z', '2026-02-01', '2026-03-09'];

/** On 10 March, with the events 1, 2, … of these times loaded. */
async function worldWith(pipeline, ...times) {
  const world = worldWithEvents(0, pipeline);
  let n = 0;
  const wake = async () => {
    const report = await world.wake();
    expect(report.problems).toEqual([]);
    return report;
  };
  const send = async (...timestamps) => {
    for (const timestamp of timestamps)
      world.kafka.produce(0, JSON.stringify({ n: ++n, timestamp }));
    await wake();
    await world.transfer();
  };
  await send(...times);
  return Object.assign(world, {
    send,
    wakeAfter: (durationMs) => world.pass(durationMs).then(wake),
    configure: (settings) => Object.assign(world, { settings: historyWith(settings) }),
    names: (prefix) => [...world.archive.files.keys()].filter((it) => it.startsWith(prefix)),
    loseState: () => world.stateBucket.objects.delete(world.stateObject),
    differences: async () => (await world.ask((it) => it.verify({ repair: false }))).differences,
    async reload() {
      await world.ask((it) => it.reload({ force: false }));
      return (await world.ask((it) => it.run({ trigger: 'manual' }))).problems;
    },
  });
}

test('whole months go after the wait, which a lost state restarts', async () => {
  const world = await worldWith({ retention: '1 month' }, JANUARY, FEBRUARY, MARCH);
  await world.wakeAfter(DAY_MS - 5 * MINUTE_MS);
  world.loseState();
  await world.wakeAfter(0);
  await world.wakeAfter(DAY_MS - MINUTE_MS);
  expect(world.bigQuery.rows).toEqual([1, 2, 3]);
  await world.wakeAfter(MINUTE_MS);
  expect(world.bigQuery.rows).toEqual([2, 3]);
  expect(await world.differences()).toEqual([]);
  expect(world.calls).not.toContain('archive.delete');
});

test('an idle check runs no query, and between two looks at the archive lists nothing', async () => {
  const world = await worldWith(BOTH, JANUARY, MARCH);
  await world.wakeAfter(DAY_MS);
  world.calls.length = 0;
  await world.wakeAfter(HOUR_MS);
  expect(world.calls.filter((call) => call.startsWith('archive'))).toEqual([]);
  for (const _ of range(6)) await world.wakeAfter(12 * HOUR_MS);
  expect(new Set(world.calls.filter((call) => call.startsWith('bigquery')))).toEqual(
    new Set(['bigquery.status', 'bigquery.rowCount']),
  );
});

test('a late event of an expired month is deleted, and a delete by hand is still found', async () => {
  const world = await worldWith(BOTH, JANUARY, FEBRUARY, MARCH);
  await world.wakeAfter(DAY_MS);
  await world.send(JANUARY);
  expect(await world.differences()).toEqual([]);
  await world.wakeAfter(0);
  expect(world.bigQuery.rows).toEqual([2, 3]);
  world.bigQuery.rows = [3];
  expect(await world.differences()).toMatchObject([{ sourceRows: 2, sinkRows: 1 }]);
  expect((await world.wake()).problems[0].message).toContain('1 rows from 2026-02 on, and 2 were');
  await world.wake();
  expect(world.calls.filter((call) => call === 'bigquery.countBefore')).toHaveLength(2);
});

test('a reload leaves out expired rows, also while a lost state has restarted the wait', async () => {
  const world = await worldWith(BOTH, JANUARY, FEBRUARY);
  await world.wakeAfter(DAY_MS);
  world.loseState();
  expect(await world.reload()).toEqual([]);
  expect(world.bigQuery).toMatchObject({ swaps: 1, rows: [2] });
});

test.each([{}, { retention: '2 years' }])(
  'with the setting changed to %j nothing more goes, and a reload restores what the archive has',
  async (settings) => {
    const world = await worldWith(BOTH, JANUARY, FEBRUARY);
    await world.wakeAfter(DAY_MS);
    world.configure(settings);
    await world.send(JANUARY);
    await world.wakeAfter(90 * DAY_MS);
    expect(world.bigQuery.rows).toEqual([2, 3]);
    expect(await world.differences()).toEqual([]);
    // The short period comes back, and a reload must not use it before its wait is over.
    world.configure(BOTH);
    expect(await world.reload()).toEqual([]);
    expect(world.bigQuery.rows).toEqual([1, 2, 3]);
  },
);

test('with every file gone and the state lost, no event is read again', async () => {
  const world = await worldWith(BOTH, MARCH, MARCH);
  await world.wakeAfter(60 * DAY_MS);
  expect(world.names('events/')).toEqual([]);
  world.loseState();
  await world.send('2026-05-09');
  expect(world.names('events/')).toEqual(['events/person_events/id1_0_0000000000000002.jsonl']);
  expect(world.bigQuery.rows).toEqual([3]);
  expect(await world.differences()).toEqual([]);
});

test.each([BOTH, {}])(
  'a state from before a deleted file rereads nothing, with %j',
  async (then) => {
    const world = await worldWith({}, MARCH);
    const { text } = world.stateBucket.objects.get(world.stateObject);
    world.configure(BOTH);
    await world.send('2031-01-01');
    await world.wakeAfter(60 * DAY_MS);
    world.stateBucket.put(world.stateObject, text);
    world.configure(then);
    await world.send();
    expect(world.names('events/')).toEqual([]);
    expect(world.bigQuery.rows).toEqual([2]);
  },
);

test('a row that is dated ahead outlives its file, until its own month expires', async () => {
  const world = await worldWith(BOTH, MARCH, '2026-06-01', '2031-01-01');
  await world.wakeAfter(60 * DAY_MS);
  expect(world.names('events/')).toEqual([]);
  // Google lists runs for 90 days.
  world.bigQuery.state.succeededAt = undefined;
  expect(await world.reload()).toEqual([]);
  expect(world.bigQuery).toMatchObject({ swaps: 1, rows: [2, 3] });
  await world.wakeAfter(90 * DAY_MS);
  expect(world.bigQuery.rows).toEqual([3]);
  expect(await world.differences()).toEqual([]);
  const kept = world.names('kept/');
  expect(kept).toEqual(['kept/person_events/2031-01_id1_0_0000000000000000.jsonl']);

  world.archive.files.delete(kept[0]);
  expect((await world.reload())[0].message).toContain('starts with kept/person_events/2031-01');
  expect(world.bigQuery.rows).toEqual([3]);
});

test('a file that no transfer has loaded does not expire', async () => {
  const world = await worldWith(BOTH, MARCH);
  world.kafka.produce(0, '{"n":2,"timestamp":"2031-01-01"}');
  await world.wake();
  await world.pass(60 * DAY_MS);
  await world.wake();
  expect(world.names('events/')).toEqual(['events/person_events/id1_0_0000000000000001.jsonl']);
  await world.transfer();
  expect(world.bigQuery.rows).toEqual([2]);
});

test('a replayed event outlives its batch, whose dead letters are not replayed again', async () => {
  const world = await worldWith(BOTH, 'soon');
  world.kafka.produce(0, 'not JSON');
  await world.wakeAfter(40 * DAY_MS);
  world.settings = historyWith(BOTH, { timeField: 'sent' });
  const replay = () => world.ask((it) => it.replay());
  const reason = expect.stringContaining('not JSON');
  expect(await replay()).toEqual({ replayed: 1, left: 1, reason });
  await world.transfer();
  await world.wakeAfter(20 * DAY_MS);
  expect(world.names('dead-letters/')).toEqual([expect.stringContaining('_0000000000000002_')]);
  expect(await replay()).toEqual({ replayed: 0, left: 1, reason });
  expect(await world.differences()).toEqual([]);
});

test('files without months are read once, over as many runs as it takes', async () => {
  const world = await worldWith({ batchSize: 1 }, JANUARY, ...Array(500).fill(MARCH));
  for (const { metadata } of world.archive.files.values()) delete metadata.months;
  world.configure({ retention: '1 month' });
  expect(await world.wake(5000)).toMatchObject({ outcome: 'unfinished', problems: [] });
  expect(await world.wake(5000)).toMatchObject({ outcome: 'finished', problems: [] });
  world.calls.length = 0;
  await world.wakeAfter(DAY_MS);
  expect(world.bigQuery.rows).toEqual(range(500, 2));
  expect(await world.differences()).toEqual([]);
  expect(world.calls.filter((call) => call === 'archive.read').length).toBeLessThan(20);
});

test('a file with more months than its metadata holds is counted from its content', async () => {
  const world = await worldWith(BOTH, MARCH);
  await world.wakeAfter(DAY_MS);
  await world.send(...range(600, 1400).map((year) => `${year}-01-01`), MARCH);
  expect(world.archive.files.get(world.names('events/')[1]).metadata.months).toBeUndefined();
  await world.wakeAfter(0);
  expect(world.bigQuery.rows).toEqual([1, 602]);
  expect(await world.differences()).toEqual([]);
});

test('a receipt of erasure can name what history holds', () => {
  expect(historyKind.notErased(historyWith())).toEqual([
    'the history archive and tables of digital',
  ]);
});
