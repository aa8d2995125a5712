import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { historyRetentions } from '../../model/kinds/history/retention.ts';
import { activeTopics, type History } from '../../model/kinds/history/settings.ts';
import { DAY_MS, isoDate, isoTime } from '../../model/time.ts';
import type { ReloadReport } from '../core/capabilities.ts';
import type { Status, StreamStatus } from '../core/pipeline.ts';
import { asProblems, freshness, optionalTime, statusByDay } from '../core/reports.ts';
import { retentionStatus } from '../privacy/retention.ts';
import { archivedRows, emptySummary, type HistoryReload, type HistoryState } from './state.ts';

export const historyReloadReport = (reload: HistoryReload): ReloadReport => ({
  id: reload.id,
  cancelled: reload.cancelled,
  force: reload.force ?? false,
  held: [],
  missing: [],
  type: [...reload.done, ...reload.tables].join(', '),
  requestedAt: isoTime(reload.requestedAt),
  finishedAt: optionalTime(reload.finishedAt),
  reloaded: reload.done.length,
  ...(reload.unfit && { unfit: reload.unfit }),
});

/** A day here is one on which events were archived, and `loaded` counts files. */
function streamStatus(
  dataset: string,
  { topic, table }: HistoryTopic,
  state: HistoryState,
  now: number,
): StreamStatus {
  const summary = state.tables[table] ?? emptySummary();
  const { awaiting, readUntil, transferredAt, deadLetters, filtered, unfit } = summary;
  const loadedUntil = awaiting.length > 0 ? (transferredAt ?? Math.min(...awaiting)) : Infinity;
  return {
    name: topic,
    sink: `${dataset}.${table}`,
    rows: archivedRows(summary),
    loaded: summary.files - awaiting.length,
    waiting: awaiting.length,
    ...freshness(readUntil === null ? null : Math.min(readUntil, loadedUntil), now),
    cursor: optionalTime(readUntil),
    deadLetters,
    lost: summary.lost,
    hasRecentUnloaded:
      deadLetters + summary.lost > 0 && now - (summary.shortfallAt ?? -Infinity) < DAY_MS,
    behind: summary.behind,
    ...(filtered > 0 && { filtered }),
    ...(unfit > 0 && { unfit }),
    ...statusByDay(summary.days, awaiting.map(isoDate)),
  };
}

export function historyStatus(settings: History, state: HistoryState, now: number): Status {
  const behind = activeTopics(settings).some(
    ({ table }) => now - (state.tables[table]?.readUntil ?? now) > settings.maxLag,
  );
  // A retired pipeline does not run, and so deletes nothing.
  const retention = (settings.retired ? [] : historyRetentions(settings)).map((it) =>
    retentionStatus(it, state.retention[it.key], now),
  );
  return {
    paused: state.paused,
    stale: behind && !state.paused,
    checkedAt: optionalTime(state.checkedAt),
    pipeState: null,
    streams: settings.topics.map((topic) => streamStatus(settings.dataset, topic, state, now)),
    ...(retention.length > 0 && { retention }),
    reloads: state.reloads.map(historyReloadReport),
    problems: asProblems(state.troubles),
  };
}
