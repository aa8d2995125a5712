import { DAY_MS, isoDate } from '../../model/time.ts';
import type { PlannedLoad } from '../staged/run.ts';

const MAX_SLICES = 100;
/** In BigQuery's logical bytes. This keeps one transaction well inside its time limit. */
const MAX_BYTES = 20 * 1024 ** 3;
const URGENT_DAYS = 2;

/** Whether the load is for a day that Google may still rewrite, in any time zone. */
export const isRecent = ({ date }: PlannedLoad, now: number): boolean =>
  date >= isoDate(now - 5 * DAY_MS);

/** The newest days get batches of their own, so that they never wait for a backfill's exports. */
export function splitIntoBatches(steps: readonly PlannedLoad[], now: number): PlannedLoad[][] {
  const [newest] = steps;
  if (!newest) return [];
  const urgentFrom = isRecent(newest, now)
    ? isoDate(Date.parse(newest.date) - URGENT_DAYS * DAY_MS)
    : '';
  const all: PlannedLoad[][] = [];
  let bytes = 0;
  for (const step of steps) {
    const batch = all.at(-1);
    const leavesUrgent = step.date < urgentFrom && (batch?.at(-1)?.date ?? '') >= urgentFrom;
    bytes += step.version.bytes;
    if (batch && !leavesUrgent && batch.length < MAX_SLICES && bytes <= MAX_BYTES) {
      batch.push(step);
    } else {
      all.push([step]);
      bytes = step.version.bytes;
    }
  }
  return all;
}
