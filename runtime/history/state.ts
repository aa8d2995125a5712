import { z } from 'zod';
import { type History, historyNames } from '../../model/kinds/history/settings.ts';
import { isoDate } from '../../model/time.ts';
import { baseStateSchema, faultSchema, type StateFormat } from '../core/state-parsing.ts';
import { type StatePorts, StateStore } from '../core/state-store.ts';
import { seenRetentionSchema } from '../privacy/retention.ts';
import { type ArchiveContents, fileCount } from './contents.ts';
import { isOfExpiredBatch } from './expiry.ts';
import type { EventsFile } from './files.ts';
import { ALL_MONTHS, totalsFrom } from './months.ts';

/** The totals of a table's files. They spare each wake-up a listing of the whole archive. */
const summarySchema = z.object({
  /** Where each chain of files ends. */
  ends: z.record(z.string(), z.number()).default({}),
  /** Each chain's earliest offset when it was first seen. What Kafka deletes after that is lost. */
  starts: z.record(z.string(), z.number()).default({}),
  lost: z.number().default(0),
  files: z.number().default(0),
  deadLetters: z.number().default(0),
  filtered: z.number().default(0),
  unfit: z.number().default(0),
  /** Rows by the day on which they were archived. */
  days: z.record(z.string(), z.number()).default({}),
  /** The creation times of the files that no transfer is known to have loaded. */
  awaiting: z.array(z.number()).default([]),
  /** The rows of each of those files, from the month `expiry.checkedFrom` on. */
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
  /** The record of retention by which the files were counted. */
  expiry: z
    .object({ number: z.number(), rowsBefore: z.string(), checkedFrom: z.string() })
    .default({ number: 0, rowsBefore: ALL_MONTHS, checkedFrom: ALL_MONTHS }),
  /** The files' rows before the month `expiry.checkedFrom`, which the table need not have. */
  oldRows: z.number().default(0),
  /** The table's rows before that month, queried when it had `tableRows` and `loaded` were due. */
  oldInTable: z
    .object({ before: z.string(), tableRows: z.number(), loaded: z.number(), rows: z.number() })
    .nullable()
    .default(null),
  /** When it was last certain that retention had deleted no file that is not counted here. */
  countedAt: z.number().default(0),
  /** The last deletion of rows, and the count that it left. */
  swept: z.object({ before: z.string(), tableRows: z.number() }).nullable().default(null),
  /** When retention was last applied in full, and up to which months. */
  pruned: z
    .object({ at: z.number(), rowsBefore: z.string(), filesBefore: z.string() })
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
  /** Set with `cutoff`, if the rows of earlier months are left out. */
  firstMonth: z.string().optional(),
  /** Set with `cutoff`: the columns and field lists that the rows are loaded with. */
  layout: z.string().optional(),
  /** True while the first table's files are copied with those, and its consumer still reads. */
  isPreparing: z.boolean().optional(),
  unfit: z
    .array(z.object({ table: z.string(), values: z.number(), columns: z.array(z.string()) }))
    .optional(),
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
  /** When it was last certain that no ended reload had left copies of files. */
  copiesDeletedAt: z.number().optional(),
  /** By the config's key. */
  retention: z.record(z.string(), seenRetentionSchema).default({}),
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

/** Returns the rows that the table must have of this file. */
function addRows(summary: ArchiveSummary, file: EventsFile): number {
  const day = isoDate(file.createdAt);
  const { rows } = totalsFrom(file, summary.expiry.checkedFrom);
  summary.days[day] = (summary.days[day] ?? 0) + file.rows;
  summary.oldRows += file.rows - rows;
  return rows;
}

export function addFile(summary: ArchiveSummary, file: EventsFile): void {
  summary.ends[file.chain] = Math.max(summary.ends[file.chain] ?? 0, file.end);
  summary.files++;
  summary.lost += file.lost;
  summary.filtered += file.filtered;
  summary.unfit += file.unfit;
  summary.deadLetters += file.replay > 0 ? -file.rows : file.deadLetters;
  summary.awaiting.push(file.createdAt);
  summary.awaitingRows.push(addRows(summary, file));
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

/** The archived rows that retention has left in the table. */
export const checkedRows = (summary: ArchiveSummary): number =>
  archivedRows(summary) - summary.oldRows;

export const emptySummary = (): ArchiveSummary => summarySchema.parse({});

export function summariseArchive(contents: ArchiveContents): ArchiveSummary {
  const { expiry, files, kept, listedAt } = contents;
  const summary = summarySchema.parse({ expiry, ends: expiry.ends, countedAt: listedAt });
  for (const file of kept) addRows(summary, file);
  for (const file of files) {
    addFile(summary, file);
    // The dead letters that it replayed are no longer in the count.
    if (file.replay > 0 && isOfExpiredBatch(expiry, file)) summary.deadLetters += file.rows;
  }
  return { ...summary, files: fileCount(contents) };
}

/**
 * Recounts the archive. The file count and the chain ends never drop, so that a reload
 * still notices a file that is gone. `added` files were written since `previous` was.
 */
export function recountArchive(
  previous: ArchiveSummary | undefined,
  contents: ArchiveContents,
  added = 0,
): ArchiveSummary {
  const summary = summariseArchive(contents);
  if (!previous) return summary;
  for (const [chain, end] of Object.entries(previous.ends)) {
    summary.ends[chain] = Math.max(summary.ends[chain] ?? 0, end);
  }
  recordTransfer(summary, previous.transferredAt);
  const { starts, readUntil, behind, oldInTable, swept, pruned } = previous;
  const files = Math.max(summary.files, previous.files + added);
  return { ...summary, starts, readUntil, behind, oldInTable, swept, pruned, files };
}
