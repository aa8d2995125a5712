import { UsageError } from '../model/errors.ts';
import { calendarDate } from '../model/time.ts';
import type { DateRange } from '../runtime/core/capabilities.ts';

function dateOf(flag: string, text: string | undefined): string | undefined {
  const date = text && calendarDate(text);
  if (text === undefined || date) return date;
  throw new UsageError(`${flag} "${text}" is not a date; write it as 2026-01-31`);
}

export function dateRangeOf(options: DateRange): DateRange {
  const from = dateOf('--from', options.from);
  const to = dateOf('--to', options.to);
  if (from && to && from > to)
    throw new UsageError(`--from ${from} is after --to ${to}; swap them`);
  return { from, to };
}
