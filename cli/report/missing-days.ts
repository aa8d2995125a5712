import { DAY_MS, isoDate } from '../../model/time.ts';
import type { SliceStatus } from '../../runtime/core/pipeline.ts';
import { formatCount } from '../text/output.ts';
import { readableDay } from './text.ts';

const LISTED_GAPS = 8;

/** Days in a row, `from` and `to` among them. */
export interface Gap {
  readonly from: string;
  readonly to: string;
  readonly days: number;
}

/** The days between the first and last loaded date that have no slice, not even a waiting one. */
export function gapsIn(slices: readonly SliceStatus[]): Gap[] {
  const isLoaded = ({ loadedAt }: SliceStatus) => loadedAt !== null;
  const times = slices
    .slice(Math.max(0, slices.findIndex(isLoaded)), slices.findLastIndex(isLoaded) + 1)
    .map(({ date }) => Date.parse(date));
  return times.flatMap((time, at) => {
    const next = times[at + 1] ?? time;
    const days = (next - time) / DAY_MS - 1;
    return days > 0 ? [{ from: isoDate(time + DAY_MS), to: isoDate(next - DAY_MS), days }] : [];
  });
}

export const missingDays = (gaps: readonly Gap[]): string =>
  formatCount(
    gaps.reduce((total, { days }) => total + days, 0),
    'missing day',
  );

/** The newest gaps first. */
export function gapsLine(gaps: readonly Gap[]): string {
  const listed = gaps
    .slice(-LISTED_GAPS)
    .reverse()
    .map(({ from, to }) =>
      from === to ? readableDay(from) : `${readableDay(from)} to ${readableDay(to)}`,
    );
  if (gaps.length > LISTED_GAPS)
    listed.push(`and ${formatCount(gaps.length - LISTED_GAPS, 'older gap')}`);
  return `${missingDays(gaps)}: ${listed.join(', ')}`;
}
