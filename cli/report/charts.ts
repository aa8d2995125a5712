import prettyBytes from 'pretty-bytes';
import { DAY_MS, isoDate } from '../../model/time.ts';
import type { SliceStatus } from '../../runtime/core/pipeline.ts';
import { formatCount } from '../text/output.ts';
import { type Html, html } from './html.ts';
import type { Gap } from './missing-days.ts';
import { readableDay } from './text.ts';

/** A short history still gets thin bars. */
const MIN_CHART_DAYS = 31;
const OPEN_MONTHS = 6;
/** One event dated 1970 must not add hundreds of empty rows. */
const MAX_EMPTY_MONTHS = 12;

export const formatBilled = (bytes: number): string => prettyBytes(bytes, { binary: true });

const summary = ({ date, state, rows, loads, bytesBilled }: SliceStatus): string =>
  `${date}: ${state}, ${formatCount(rows, 'row')}, ${formatCount(loads, 'load')}, ${formatBilled(bytesBilled)} billed`;

function daysOf(month: string): string[] {
  const first = Date.parse(month);
  const days = Array.from({ length: 31 }, (_, at) => isoDate(first + at * DAY_MS));
  return days.filter((day) => day.startsWith(month));
}

/** The newest first. A month without slices is among them, so that a gap shows. */
function monthsOf(slices: readonly SliceStatus[]): string[] {
  const months = new Set<string>();
  const oldest = slices[0]?.date.slice(0, 7) ?? '';
  for (const newer of new Set(slices.map(({ date }) => date.slice(0, 7)).reverse())) {
    let month = newer;
    for (let empty = 0; empty <= MAX_EMPTY_MONTHS && month >= oldest; empty++) {
      months.add(month);
      month = isoDate(Date.parse(month) - DAY_MS).slice(0, 7);
    }
  }
  return [...months];
}

/** A row for each month. The older ones are folded away. */
export function calendar(slices: readonly SliceStatus[], gaps: readonly Gap[]): Html {
  const byDate = new Map(slices.map((slice) => [slice.date, slice]));
  const cell = (date: string) => {
    const slice = byDate.get(date);
    const day = Number(date.slice(8));
    if (slice)
      return html`<span class="day ${slice.state}" title="${summary(slice)}">${day}</span>`;
    return gaps.some(({ from, to }) => from <= date && date <= to)
      ? html`<span class="day missing" role="img" aria-label="${date}: missing">${day}</span>`
      : html`<span class="day quiet">${day}</span>`;
  };
  const rows = monthsOf(slices).map(
    (month) => html`<div class="month"><b>${month}</b>${daysOf(month).map(cell)}</div>`,
  );
  const older = rows.slice(OPEN_MONTHS);
  return html`<figure>${rows.slice(0, OPEN_MONTHS)}${
    older.length > 0 &&
    html`<details><summary>${formatCount(older.length, 'older month')}</summary>${older}</details>`
  }</figure>`;
}

/** One bar for each day. Nothing if every value is zero. */
export function bars(
  slices: readonly SliceStatus[],
  {
    title,
    key,
    format,
  }: { title: string; key: 'rows' | 'bytesBilled'; format: (value: number) => string },
): Html | false {
  const [first] = slices;
  const top = slices.reduce((most, slice) => Math.max(most, slice[key]), 0);
  if (!first || top === 0) return false;
  const offset = ({ date }: SliceStatus) => (Date.parse(date) - Date.parse(first.date)) / DAY_MS;
  const last = slices.at(-1) ?? first;
  const caption = `${title}, ${readableDay(first.date)} to ${readableDay(last.date)}; at most ${format(top)}`;
  const rects = slices.map((slice) => {
    const height = (100 * slice[key]) / top;
    return html`<rect class="${slice.state}" x="${offset(slice)}" y="${100 - height}" width="0.85" height="${height}"><title>${summary(slice)}</title></rect>`;
  });
  const width = Math.max(MIN_CHART_DAYS, offset(last) + 1);
  return html`<figure><svg role="img" aria-label="${caption}" viewBox="0 0 ${width} 100" preserveAspectRatio="none">${rects}</svg><figcaption>${caption}</figcaption></figure>`;
}
