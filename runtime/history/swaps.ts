import { HOUR_MS, isoTime } from '../../model/time.ts';
import { FirnError } from '../core/errors.ts';
import { type ArchiveContents, filesFrom } from './contents.ts';
import { ARCHIVE_FORMAT, type EventsFile } from './files.ts';
import type { HistoryPorts } from './ports.ts';

// A swap that lands after a later transfer drops that transfer's rows for good. So each is recorded
// in the archive, which outlasts a lost state, and the transfer stays disabled until it has ended.

/** Replaces a table's rows by those of the files created before `cutoff`. */
export interface Swap {
  readonly table: string;
  readonly id: string;
  readonly cutoff: number;
  /** The rows of earlier months have expired, and are left out. */
  readonly firstMonth: string;
}

const OVERDUE_MS = HOUR_MS;

const folderOf = (table: string): string => `swaps/${table}/`;

export async function recordSwap(
  { archive }: HistoryPorts,
  { table, id }: Pick<Swap, 'table' | 'id'>,
  stage: 'begun' | 'ended',
): Promise<void> {
  const metadata = { format: ARCHIVE_FORMAT, id, stage };
  await archive.create(`${folderOf(table)}${id}_${stage}.jsonl`, Buffer.from('\n'), metadata);
}

/** The files that have rows for the swap. */
export const filesOfSwap = (
  contents: ArchiveContents,
  { cutoff, firstMonth }: Pick<Swap, 'cutoff' | 'firstMonth'>,
): EventsFile[] =>
  filesFrom(contents, firstMonth).filter(({ createdAt, rows }) => createdAt < cutoff && rows > 0);

/** Takes a step, and says whether the swap is done. */
export async function advanceSwap(
  ports: HistoryPorts,
  swap: Swap,
  files: readonly Pick<EventsFile, 'name' | 'rows'>[],
): Promise<boolean> {
  const { table, id, firstMonth } = swap;
  const names = files.map(({ name }) => name);
  const rows = files.reduce((sum, file) => sum + file.rows, 0);
  const done = await ports.tables.rebuild({ table, id, files: names, firstMonth, rows });
  if (done) await recordSwap(ports, swap, 'ended');
  return done;
}

/**
 * Abandons each open swap but `exceptId`, and says whether all have ended. None is carried out,
 * since the checks that its reload made of the archive and the transfer may be out of date.
 */
export async function abandonOpenSwaps(
  ports: HistoryPorts,
  table: string,
  exceptId?: string,
): Promise<boolean> {
  const records = await ports.archive.list(folderOf(table));
  const ended = new Set(
    records.filter((it) => it.metadata.stage === 'ended').map((it) => it.metadata.id),
  );
  for (const { metadata, createdAt } of records) {
    const { id } = metadata;
    if (!id || id === exceptId || ended.has(id)) continue;
    if (!(await ports.tables.abandon(table, id))) {
      if (ports.clock.now() < createdAt + OVERDUE_MS) return false;
      throw new FirnError(
        'unavailable',
        `the transfer stays disabled until the swap noted at ${isoTime(createdAt)} has ended`,
        `if this lasts, cancel the running BigQuery job whose id starts with firn_reload_${table}`,
      );
    }
    await recordSwap(ports, { table, id }, 'ended');
  }
  return true;
}

/** Enables the transfer, or returns false while a swap is unfinished. */
export async function enableTransfer(ports: HistoryPorts, table: string): Promise<boolean> {
  if (!(await abandonOpenSwaps(ports, table))) return false;
  await ports.transfers.setEnabled(table, true);
  return true;
}
