import { z } from 'zod';
import { eventsPrefix, type History, historyNames } from '../../model/kinds/history/settings.ts';
import { isoDate } from '../../model/time.ts';
import { baseStateSchema, faultSchema, type StateFormat } from '../core/state-parsing.ts';
import { type StatePorts, StateStore } from '../core/state-store.ts';
import type { Archive } from '../ports/archive.ts';
import { type EventsFile, eventsFileOf } from './files.ts';

/** The totals of a table's files. They spare each wake-up a listing of the whole archive. */
const summarySchema = z.object({
  /** Where each chain of files ends. */
  ends: z.record(z.string(), z.number()).default({}),
  /** Each chain's earliest offset when it was first seen. What Kafka deletes after that is lost. */
  starts: z.record(z.string(), z.number()).default({}),
  lost: z.number().default(0),
  files: z.number().default(0),
  deadLetters: z.number().default(0),
  /** Rows by the day on which they were archived. */
  days: z.record(z.string(), z.number()).default({}),
  /** The creation times of the files that no transfer is known to have loaded. */
  awaiting: z.array(z.number()).default([]),
  /** The rows of each of those files. */
  awaitingRows: z.array(z.number()).default([]),
  /** Offsets that the topic had as the last run began, and that it did not read. */
  behind: z.number().default(0),
  /** When a file last had events that were not loaded: dead letters or lost offsets. */
  shortfallAt: z.number().nullable().default(null),
  /** Whether the archive may have files that are not counted here. */
  needsRecount: z.boolean().default(false),
  /** The time up to which every partition has been read. */
  readUntil: z.number().nullable().default(null),
  transferredAt: z.number().nullable().default(null),
  /** Where the table's partitions end. Queried only while it has more rows than the archive. */
  tableEnds: z
    .object({ at: z.number(), ends: z.record(z.string(), z.number()) })
    .nullable()
    .default(null),
});
export type ArchiveSummary = z.output<typeof summarySchema>;

const reloadSchema = z.object({
  id: z.string(),
  /** The tables still to rebuild; the first is under way. */
  tables: z.array(z.string()),
  done: z.array(z.string()),
  requestedAt: z.number(),
  /** When the reload last started a transfer, to drain it. */
  drainingSince: z.number().nullable(),
  /** Set once the transfer is drained and disabled. The files created before it are reloaded. */
  cutoff: z.number().nullable(),
  attempt: z.number(),
  force: z.boolean().optional(),
  cancelled: z.boolean().optional(),
  finishedAt: z.number().optional(),
});
export type HistoryReload = z.output<typeof reloadSchema>;

const stateSchema = z.object({
  format: z.literal(1),
  ...baseStateSchema.shape,
  checkedAt: z.number().nullable().default(null),
  tables: z.record(z.string(), summarySchema).default({}),
  reloads: z.array(reloadSchema).default([]),
  /** The problems of the last run, each with its table as `slice`. */
  troubles: z.array(faultSchema.extend({ slice: z.string() })).default([]),
});
export type HistoryState = z.output<typeof stateSchema>;

const FORMAT: StateFormat<HistoryState> = {
  version: 1,
  schema: stateSchema,
  afterDamage({ tables }) {
    for (const summary of Object.values(tables)) summary.needsRecount = true;
  },
};

export const historyStateStore = (settings: History, ports: StatePorts) =>
  new StateStore(ports, historyNames(settings).stateObject, FORMAT);

export const openReloads = ({ reloads }: HistoryState): HistoryReload[] =>
  reloads.filter(({ finishedAt }) => finishedAt === undefined);

export function addFile(summary: ArchiveSummary, file: EventsFile): void {
  const day = isoDate(file.createdAt);
  summary.ends[file.chain] = Math.max(summary.ends[file.chain] ?? 0, file.end);
  summary.files++;
  summary.lost += file.lost;
  summary.deadLetters += file.replay > 0 ? -file.rows : file.deadLetters;
  summary.days[day] = (summary.days[day] ?? 0) + file.rows;
  summary.awaiting.push(file.createdAt);
  summary.awaitingRows.push(file.rows);
  if (file.deadLetters + file.lost > 0)
    summary.shortfallAt = Math.max(summary.shortfallAt ?? 0, file.createdAt);
}

/** A run of the transfer has loaded every file that was created before it began. */
export function recordTransfer(summary: ArchiveSummary, succeededAt: number | null): void {
  const stillAwaits = summary.awaiting.map((createdAt) => createdAt >= (succeededAt ?? 0));
  summary.awaiting = summary.awaiting.filter((_, at) => stillAwaits[at]);
  summary.awaitingRows = summary.awaitingRows.filter((_, at) => stillAwaits[at]);
  summary.transferredAt = succeededAt;
}

export const archivedRows = ({ days }: ArchiveSummary): number =>
  Object.values(days).reduce((sum, rows) => sum + rows, 0);

export const listEventFiles = async (archive: Archive, table: string): Promise<EventsFile[]> =>
  (await archive.list(eventsPrefix(table))).map(eventsFileOf);

export function summariseArchive(files: readonly EventsFile[]): ArchiveSummary {
  const summary = summarySchema.parse({});
  for (const file of files) addFile(summary, file);
  return summary;
}

/**
 * Recounts the archive. The file count and the chain ends never drop, so that a reload
 * still notices a file that is gone. `added` files were written since `previous` was.
 */
export function recountArchive(
  previous: ArchiveSummary | undefined,
  files: readonly EventsFile[],
  added = 0,
): ArchiveSummary {
  const summary = summariseArchive(files);
  if (!previous) return summary;
  for (const [chain, end] of Object.entries(previous.ends)) {
    summary.ends[chain] = Math.max(summary.ends[chain] ?? 0, end);
  }
  recordTransfer(summary, previous.transferredAt);
  const { starts, readUntil, behind } = previous;
  const fileCount = Math.max(summary.files, previous.files + added);
  return { ...summary, starts, readUntil, behind, files: fileCount };
}
