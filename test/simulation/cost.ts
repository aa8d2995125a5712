import { DAY_MS, HOUR_MS, isoDate, MINUTE_MS } from '../../model/time.ts';
import { FirnError } from '../../runtime/core/errors.ts';
import { settingsWith } from '../support/config.ts';
import { range, worldWith } from '../support/world.ts';
import { newProject, START, World } from './world.ts';

// What users pay for, counted at the ports of the real pipeline on a simulated clock.

const MIDNIGHT = Date.parse(isoDate(START + DAY_MS));
const SMALLEST_BILL = 10 * 1024 ** 2;
const suffixOf = (time) => isoDate(time).replaceAll('-', '');
const sum = (numbers) => numbers.reduce((total, next) => total + next, 0);
const counted = (calls, pattern) => calls.filter((call) => pattern.test(call)).length;

function wakeUntil(world, end, offsetMs = 0) {
  for (let time = world.timeline.now() + offsetMs; time < end; time += 5 * MINUTE_MS) {
    world.timeline.at(time, () => void world.startWakeUp());
  }
}

const billedFor = (world, table) =>
  sum(
    [...world.source.jobs.values()]
      .filter((job) => job.read.by !== 'extract' && table.test(job.table))
      .map(({ state }) => Math.max(SMALLEST_BILL, state.bytesBilled)),
  );

/** Streams evenly; the daily table lands the next afternoon, and is rewritten a day later. */
export async function steadyMonth({ days = 30, dayBytes = 10e9, ...property }) {
  const world = worldWith(property);
  const { timeline, dataset } = world;
  dataset.rowBytes = dayBytes / 288;
  for (const day of range(days, 0)) {
    const midnight = MIDNIGHT + day * DAY_MS;
    const [intraday, daily] = ['events_intraday_', 'events_'].map((it) => it + suffixOf(midnight));
    for (const n of range(288, 0))
      timeline.at(midnight + n * 5 * MINUTE_MS, () => dataset.stream(intraday, [n]));
    timeline.at(midnight + 39 * HOUR_MS, () => {
      dataset.write(daily, dataset.values(intraday));
      dataset.drop(intraday);
    });
    timeline.at(midnight + 63 * HOUR_MS, () =>
      dataset.write(daily, range(288), { keepCreationTime: true }),
    );
  }
  await timeline.runUntil(MIDNIGHT);
  const end = MIDNIGHT + (days + 3) * DAY_MS;
  wakeUntil(world, end);
  await timeline.runUntil(end + HOUR_MS);

  const increments = [...world.source.jobs.values()].filter(({ read }) => read.by === 'appends');
  // A filter on a timestamp scans all that the table holds by then.
  const soFar = ({ table, startedAt }) =>
    Math.min(1, (startedAt - Date.parse(table.slice(-8).replace(/(....)(..)/, '$1-$2-'))) / DAY_MS);
  const counts = counted(world.calls, /countUntil/) * SMALLEST_BILL;
  return {
    settings: world.settings,
    dailyBilled: billedFor(world, /^events_\d/),
    intradayScans: (billedFor(world, /intraday/) + counts) / (days * dayBytes),
    timestampCursorScans: sum(increments.map(soFar)) / days,
    transactions: counted(world.calls, /publish/),
  };
}

/** The calls of one check that finds nothing, with a year's tables of which three are recent. */
export async function idleCheck() {
  const world = worldWith();
  for (const age of range(365, 3))
    world.dataset.write(`events_${suffixOf(START - age * DAY_MS)}`, [age]);
  await world.run();
  await world.pass(4 * DAY_MS);
  for (const age of range(3, 0))
    world.dataset.write(`events_${suffixOf(START - age * DAY_MS)}`, [age]);
  await world.run();
  await world.pass(8 * HOUR_MS);
  const before = world.calls.length;
  await world.wake();
  const calls = world.calls.slice(before);
  return {
    snowflake: counted(calls, /^(warehouse|landing|pipe)/),
    jobs: counted(calls, /Export|count/),
    listings: counted(calls, /listTables/),
    gets: counted(calls, /describe/),
  };
}

/** BigQuery refuses an extract past `jobs` in 24 hours. Each property also gets a new table daily. */
export async function backfills({ properties, days, jobs, simulatedDays }) {
  const project = newProject({ jobs, bytes: Infinity });
  const { timeline } = project;
  const end = START + simulatedDays * DAY_MS;
  const extracts = [];
  const found = { refused: 0, busiestDay: 0 };
  let first = 0;
  const ofJob = () => {
    while (extracts[first] <= timeline.now() - DAY_MS) first++;
    const inLastDay = extracts.push(timeline.now()) - first;
    found.busiestDay = Math.max(found.busiestDay, inLastDay);
    if (inLastDay > jobs) found.refused++;
    return {
      durationMs: 15_000,
      shards: 1,
      error: inLastDay > jobs ? new FirnError('quota', 'quotaExceeded', '') : undefined,
    };
  };
  const worlds = range(properties).map((property) => {
    const world = new World(settingsWith({ property, interval: '4h' }), undefined, project);
    world.fate.ofJob = ofJob;
    for (const age of range(days))
      world.dataset.write(`events_${suffixOf(START - age * DAY_MS)}`, [age]);
    for (const day of range(simulatedDays - 1, 0)) {
      timeline.at(START + (day + 0.5) * DAY_MS, () =>
        world.dataset.write(`events_${suffixOf(START + day * DAY_MS)}`, [0]),
      );
    }
    return world;
  });
  const wakeAll = () => {
    for (const [at, world] of worlds.entries())
      timeline.at(timeline.now() + (at % 5) * MINUTE_MS, () => void world.startWakeUp());
  };
  for (let time = START; time < end; time += HOUR_MS / 2) timeline.at(time, wakeAll);
  await timeline.runUntil(end + HOUR_MS);

  const ledgers = worlds.map(({ warehouse }) => warehouse.ledger);
  const isNew = ({ slice }) => slice >= `daily/${isoDate(START)}`;
  const isNewestFirst = (ledger) =>
    ledger
      .filter((it) => !isNew(it))
      .every((it, at, all) => at === 0 || it.slice < all[at - 1].slice);
  const byFirstDay = ledgers.map(
    (ledger) => ledger.filter((it) => it.publishedAt < START + DAY_MS).length,
  );
  return {
    refused: found.refused,
    busiestDay: found.busiestDay,
    left: properties * (days + simulatedDays - 1) - ledgers.flat().length,
    newestFirst: ledgers.every(isNewestFirst),
    firstDay: [Math.min(...byFirstDay), Math.max(...byFirstDay)],
    longestWaitHours:
      Math.max(
        ...ledgers
          .flat()
          .filter(isNew)
          .map((it) => it.publishedAt - it.detail.version.createdAt),
      ) / HOUR_MS,
    transactions: Math.max(...worlds.map(({ calls }) => counted(calls, /publish/))),
  };
}
