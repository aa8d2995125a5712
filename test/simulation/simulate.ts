import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from '../../model/time.ts';
import { settingsWith } from '../support/config.ts';
import { checkConvergence } from './checks/convergence.ts';
import { checkErrors } from './checks/errors.ts';
import { watchVersions } from './checks/versions.ts';
import { DuckdbWarehouse } from './duckdb-warehouse.ts';
import { injectFaults, restoreWarehouse } from './faults.ts';
import { scheduleGa4 } from './ga4-life.ts';
import { MemoryWarehouse } from './memory-warehouse.ts';
import { randomFrom } from './random.ts';
import { World } from './world.ts';

/** Every so many seeds, one runs the shipped SQL. */
const DUCKDB_EVERY = 40;

/** Wake-ups at uneven times, some two at once, and people's commands. Returns when they end. */
function scheduleWorkers(world, { between, chance }, calmAt) {
  const { timeline } = world;
  const start = (time, begin) =>
    timeline.at(time, () => void begin().catch((error) => world.thrown.push(error)));
  const outageAt = chance(0.15) ? between(timeline.now(), calmAt) : -Infinity;
  // Time for the longest back-off, the daily full check and the last sweep.
  const end = Math.max(calmAt, outageAt + 7 * DAY_MS) + 5 * DAY_MS;
  for (let time = timeline.now(); time < end; ) {
    const stormy = time < calmAt;
    if (time < outageAt || time > outageAt + 7 * DAY_MS) {
      start(time, () => world.startWakeUp());
      if (stormy && chance(0.1)) start(time + between(0, 2000), () => world.startWakeUp());
      if (stormy && chance(0.05)) start(time, () => world.pipeline().run({ trigger: 'manual' }));
      if (stormy && chance(0.02)) {
        start(time + between(0, MINUTE_MS), () => world.pipeline().reload({ force: chance(0.5) }));
      }
    }
    time += stormy ? between(5, 360) * MINUTE_MS : between(5, 9) * HOUR_MS;
  }
  return end;
}

/** Plays one seed, and throws the first broken invariant. The same seed plays the same again. */
export async function simulate(seed, { duckdb = seed % DUCKDB_EVERY === 0, trace = false } = {}) {
  const random = randomFrom(seed);
  const settings = settingsWith({
    interval: random.pick(['15m', '4h', '8h', '1d']),
    reloadPolicy: random.pick(['on-change', 'on-change', 'on-change', 'after-72h', 'never']),
  });
  const world = new World(settings, duckdb ? DuckdbWarehouse : MemoryWarehouse);
  const { timeline } = world;
  if (trace) world.trace = (...words) => console.log(isoTime(timeline.now()), ...words);

  // A violation must not surface inside the pipeline, which would take it for a failed call.
  const violations = [];
  let checkVersions = watchVersions(world);
  world.onCommit = (changed) =>
    checkVersions(changed).catch((violation) => violations.push(violation));

  const lastChange = scheduleGa4(world, random, random.between(2, duckdb ? 2 : 5));
  const calmAt = lastChange - HOUR_MS;
  injectFaults(world, random, calmAt);
  if (!duckdb && random.chance(0.3)) {
    restoreWarehouse(world, random, calmAt, () => {
      checkVersions = watchVersions(world);
    });
  }
  const end = scheduleWorkers(world, random, calmAt);
  try {
    await timeline.runUntil(end + DAY_MS);
    checkErrors(world);
    if (violations.length > 0) throw violations[0];
    await checkConvergence(world);
    return world.calls;
  } catch (cause) {
    throw new Error(`seed ${seed}: ${cause.message}`, { cause });
  } finally {
    await world.warehouse.close();
  }
}
