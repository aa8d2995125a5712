import assert from 'node:assert/strict';
import { HOUR_MS, isoTime, MINUTE_MS, SECOND_MS } from '../../../model/time.ts';
import { historyWith } from '../../support/config.ts';
import { checkErrors } from '../checks/errors.ts';
import { checkDelivery, watchCatchingUp, watchRows } from '../checks/history.ts';
import { checkBackfill, checkShaping, PRIVATE } from '../checks/history-shaping.ts';
import { CALL_FAULTS, loseState, restoreWarehouse, slowKafka } from '../faults.ts';
import { randomFrom } from '../random.ts';
import { RETENTION_CALM_AT, simulateRetention } from './retention.ts';
import { HistoryWorld } from './world.ts';

const SHAPING = { excludeFields: ['email'], filter: [{ path: 'type', notIn: ['ping'] }] };
const NEW_COLUMN = { columns: [{ name: 'number', type: 'INTEGER', path: 'n' }] };

/** Good and bad events, and ones that a later config accepts; tombstones and gaps; now and then retention strikes, or the topic is made anew. */
function scheduleKafka({ timeline, kafka, settings }, { between, chance, pick }, calmAt) {
  const events = { good: [], bad: [], mendable: [], filtered: [], deleted: new Set(), at: {} };
  const others = settings.topics[0].filter ? ['bad', 'mendable', 'filtered'] : ['bad', 'mendable'];
  const expire = (log) => {
    for (const { value } of log.messages.splice(0))
      if (value) events.deleted.add(Number(/\d+/.exec(value)[0]));
    log.earliest = log.end;
  };
  let n = 0;
  function produce() {
    const partition = between(0, kafka.logs.length - 1);
    if (chance(0.05)) return kafka.produce(partition, null);
    const kind = chance(0.8) ? 'good' : pick(others);
    events[kind].push(++n);
    events.at[`${kafka.topicId}_${partition}_${kafka.logs[partition].end}`] = n;
    kafka.produce(
      partition,
      {
        good: `{"n":${n},"email":"${PRIVATE}"}`,
        bad: `not JSON ${n} ${PRIVATE}`,
        mendable: `{"n":${n},"timestamp":"soon","email":"${PRIVATE}"}`,
        filtered: `{"n":${n},"type":"ping","note":"${PRIVATE}"}`,
      }[kind],
      chance(0.2) ? between(1, 3) : 0,
    );
  }
  kafka.recreate(between(1, 3));
  for (let time = timeline.now(); time < calmAt; time += between(1, 40) * MINUTE_MS) {
    timeline.at(time + between(0, 3000), () => {
      if (chance(0.02)) expire(kafka.logs[0]);
      if (chance(0.01)) {
        kafka.logs.forEach(expire);
        kafka.recreate(between(1, 3));
      }
      for (let left = between(1, 9); left > 0; left--) produce();
    });
  }
  return events;
}

/** What people do: they fix the config and replay, rename the pipeline, restore the table and repair it. */
function scheduleOperator(world, random, calmAt, start, mended) {
  const { timeline, bigQuery } = world;
  const { between, pick } = random;
  const sometime = () => between(timeline.now(), calmAt);
  timeline.at(sometime(), () => {
    world.settings = { ...world.settings, topics: historyWith({}, mended).topics };
  });
  const replay = () => world.pipeline().replay();
  for (let left = between(0, 4); left > 0; left--) start(sometime(), replay);
  // Again and again, since a worker with the old config may still be stalled, or hold the lease.
  for (let minutes = 120; minutes < 300; minutes += 17) start(calmAt + minutes * MINUTE_MS, replay);

  const mishap = pick(['restore', 'rename', 'none']);
  if (mishap === 'restore') {
    restoreWarehouse({ timeline, warehouse: bigQuery }, random, calmAt, () => {
      world.onCommit = watchRows(bigQuery.rows);
    });
    start(calmAt + 3 * HOUR_MS, async () => {
      const { problems } = await world.pipeline().status();
      if (problems.some(({ remedy }) => remedy.includes('firn reload')))
        await world.pipeline().reload({ force: false });
    });
  } else if (mishap === 'rename') {
    const renamed = () =>
      world.pipeline({ ...world.settings, name: 'renamed' }, world.otherArchive);
    start(
      sometime(),
      async () => bigQuery.rows.length > 0 && renamed().run({ trigger: 'schedule' }),
    );
  }
}

/**
 * Until it calms down, a call may crash its worker, be lost or repeated, or stall past the lease;
 * the broker may throttle; transfers and loads may be slow or fail; and the state may be lost, damaged or stale.
 * Some seeds share backlogs among functions, shape events, or add a column. Every third seed then goes on, and has retention set.
 */
export async function simulateHistory(seed, { trace = false } = {}) {
  const random = randomFrom(seed);
  const { between, chance, pick } = random;
  const pipeline = { batchSize: pick([1, 3, 50]), consumers: seed % 2 === 0 ? 3 : 1 };
  const shaping = seed % 5 < 2 ? SHAPING : {};
  const addsColumn = seed % 4 < 2;
  const world = new HistoryWorld(historyWith(pipeline, shaping));
  const { timeline, bigQuery } = world;
  if (trace) world.trace = (...words) => console.log(isoTime(timeline.now()), ...words);
  const calmAt = timeline.now() + 10 * HOUR_MS;
  const end = calmAt + 6 * HOUR_MS;
  const rate = pick([0.005, 0.02, 0.05]);
  let faultsEnd = calmAt;
  const strikes = (probability) => timeline.now() < faultsEnd && chance(probability);
  world.fate = {
    ofCall: () => ({
      delayMs: strikes(rate) ? between(6, 90) * MINUTE_MS : between(10, 900),
      fault: strikes(rate) ? pick(CALL_FAULTS) : undefined,
    }),
    ofJob: () => ({
      durationMs: between(5, strikes(0.2) ? 1200 : 90) * SECOND_MS,
      fails: strikes(0.15),
    }),
  };
  loseState(world, random, calmAt);

  slowKafka(world, random, calmAt, 3 * MINUTE_MS);
  const events = scheduleKafka(world, random, calmAt);
  const start = (time, begin) =>
    timeline.at(time, () => void begin().catch((error) => world.thrown.push(error)));
  const falseClaims = [];
  const wake = () => watchCatchingUp(world, falseClaims, () => world.startWakeUp());
  const mended = { ...shaping, ...(addsColumn && NEW_COLUMN), timeField: 'sent' };
  scheduleOperator(world, random, calmAt, start, mended);
  for (let time = timeline.now(); time < end; time += between(2, 20) * MINUTE_MS) {
    start(time, wake);
    if (time >= calmAt) continue;
    if (chance(0.15)) start(time + between(0, 2000), wake);
    if (chance(0.03))
      start(time + between(0, MINUTE_MS), () => world.pipeline().reload({ force: false }));
  }
  for (let time = timeline.now(); time < end + HOUR_MS; time += HOUR_MS) {
    start(time + between(0, 5 * MINUTE_MS), () => bigQuery.start('person_events'));
  }
  world.onCommit = watchRows();
  let oldState;
  timeline.at(calmAt - 5 * HOUR_MS, () => {
    oldState = world.stateBucket.objects.get(world.stateObject)?.text;
  });
  try {
    await timeline.runUntil(end + 2 * HOUR_MS);
    checkErrors(world);
    assert.deepEqual(falseClaims, [], 'a run claimed to have caught up');
    assert.equal(world.otherArchive.files.size, 0, 'a renamed pipeline read the topic again');
    checkDelivery(world, events);
    const { swaps } = bigQuery;
    if (shaping.filter) checkShaping(world, events);
    if (addsColumn) await checkBackfill(world);
    if (seed % 3 === 0) {
      faultsEnd = RETENTION_CALM_AT;
      await simulateRetention(world, random, oldState);
    }
    return { swaps, sharedFiles: world.sharedFiles };
  } catch (cause) {
    throw new Error(`history seed ${seed}: ${cause.message}`, { cause });
  }
}
