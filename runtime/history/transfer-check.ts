import type { History } from '../../model/kinds/history/settings.ts';
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from '../../model/time.ts';
import type { Fault } from '../core/errors.ts';
import type { TransferStatus } from './ports.ts';
import type { ArchiveSummary } from './state.ts';

const REMEDY = 'see "Transfer failed" in docs/runbook.md';

/** The longest wait between two runs. Infinity for a schedule by days of the month. */
function longestGapMs(schedule: string): number {
  const [, amount, unit, window] = /^every (\d+) (minutes|hours)( from)?/i.exec(schedule) ?? [];
  if (unit) {
    const everyMs = Number(amount) * (/^h/i.test(unit) ? HOUR_MS : MINUTE_MS);
    return window ? Math.max(everyMs, DAY_MS) : everyMs;
  }
  if (/^every day/i.test(schedule)) return DAY_MS;
  return /^every (?!.* of )/i.test(schedule) ? 7 * DAY_MS : Infinity;
}

/** A fault if the last run failed, or if files have waited through two scheduled runs. */
export function transferFault(
  { transfer }: History,
  { failure }: TransferStatus,
  { awaiting }: ArchiveSummary,
  now: number,
): Fault | undefined {
  if (failure) return { message: `the last transfer failed: ${failure.message}`, remedy: REMEDY };
  const oldest = Math.min(...awaiting);
  if (!(now - oldest > 2 * longestGapMs(transfer) + HOUR_MS)) return undefined;
  return {
    message: `no transfer has loaded the files archived since ${isoTime(oldest)}, though one is due ${transfer}`,
    remedy: REMEDY,
  };
}
