import { sourceTableName } from '../../model/kinds/ga4/export-types.ts';
import { DAY_MS, HOUR_MS, isoDate, MINUTE_MS } from '../../model/time.ts';

/**
 * Schedules what Google does to a dataset over some days, in a zone from UTC-11 to UTC+14: streams
 * with late and identical rows, daily tables that land, are empty or are rewritten at any age, and
 * intraday tables that overlap, vanish, come back or stay. Nothing happens after the time returned.
 */
export function scheduleGa4({ timeline, dataset }, { between, chance, pick }, days) {
  const start = timeline.now();
  const zoneMs = between(-11, 14) * HOUR_MS;
  const firstMidnight = Date.parse(isoDate(start + zoneMs)) - zoneMs;
  const end = firstMidnight + (days + 3) * DAY_MS;
  const hours = (low, high) => between(low * HOUR_MS, high * HOUR_MS);
  const at = (time, action) => time < end && timeline.at(time, action);

  // No value is in two editions, so a checker can tell which one a sink holds.
  let next = 0;
  const rows = (amount) =>
    Array.from({ length: amount }, (_, at) => (at > 0 && chance(0.2) ? next : ++next));
  const someRows = () => rows(pick([0, 1, 3, 5, 8, 8, 12, chance(0.3) ? 150 : 2]));
  const stream = (table) => () =>
    dataset.stream(table, rows(chance(0.02) ? 130 : between(1, 4)), {
      bufferedMs: between(0, 90) * MINUTE_MS,
      hiddenMs: between(0, 4) * MINUTE_MS,
    });

  dataset.timeTravelMs = pick([2, 7]) * DAY_MS;
  dataset.refusesAppends = chance(0.1);
  const keepsIntraday = chance(0.3);

  for (let day = -between(0, 4); day < days; day++) {
    const midnight = firstMidnight + day * DAY_MS;
    const name = (type) => sourceTableName({ type, date: isoDate(midnight + zoneMs) });
    const intraday = name('intraday');
    for (let burst = between(0, 6); burst > 0; burst--)
      at(midnight + hours(0, 24), stream(intraday));
    if (chance(0.4)) at(midnight + hours(24, 30), stream(intraday));

    const landsAt = midnight + hours(30, 50);
    for (const type of chance(0.4) ? ['daily', 'users'] : ['daily']) {
      const write = () => dataset.write(name(type), someRows(), { keepCreationTime: chance(0.5) });
      at(landsAt, write);
      while (chance(0.4)) at(landsAt + hours(0, chance(0.7) ? 72 : 200), write);
      if (chance(0.1)) at(landsAt + hours(0, 72), () => dataset.drop(name(type)));
    }
    if (keepsIntraday) continue;
    at(landsAt + hours(-8, 3), () => dataset.drop(intraday));
    if (chance(0.2)) at(landsAt + hours(3, 20), stream(intraday));
  }
  timeline.at(end, () =>
    dataset.write(sourceTableName({ type: 'daily', date: isoDate(end) }), rows(3)),
  );
  return end;
}
