import { type Snowplow, topicOf } from '../../model/kinds/snowplow/settings.ts';
import { DAY_MS } from '../../model/time.ts';
import type { Status } from '../core/pipeline.ts';
import { asProblems, optionalTime } from '../core/reports.ts';
import { loadedRows, type SnowplowState } from './state.ts';

/** A day here is one on which rows were loaded, and `loaded` counts batches. */
export function snowplowStatus(settings: Snowplow, state: SnowplowState, now: number): Status {
  const { tally, paused } = state;
  const { freshAt, badRows, rejected, lost } = tally;
  const days = Object.entries(tally.days).sort();
  const lagMs = freshAt === null ? null : Math.max(0, now - freshAt);
  const stream = {
    ...{ lagMs, badRows, rejected, lost, waiting: 0, bytesBilled: 0, cursor: null },
    name: topicOf(settings),
    behind: tally.behind,
    hasRecentUnloaded: now - (tally.shortfallAt ?? -Infinity) < DAY_MS,
    sink: settings.table[2],
    rows: loadedRows(tally),
    loaded: tally.batches,
    newestDate: days.at(-1)?.[0] ?? null,
    freshAt: optionalTime(freshAt),
    slices: days.map(([date, rows]) => ({
      ...{ date, rows, loads: 1, bytesBilled: 0, loadedAt: null },
      state: 'loaded' as const,
    })),
  };
  return {
    paused,
    stale: !paused && (lagMs ?? 0) > settings.maxLatency,
    checkedAt: optionalTime(state.checkedAt),
    pipeState: null,
    streams: [stream],
    reloads: [],
    problems: asProblems(state.troubles),
  };
}
