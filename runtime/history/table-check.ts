import type { History } from '../../model/kinds/history/settings.ts';
import { DAY_MS } from '../../model/time.ts';
import { type Fault, FirnError } from '../core/errors.ts';
import { missingFileMessage, partitionOf } from './files.ts';
import type { HistoryPorts, PartitionEnds } from './ports.ts';
import { type ArchiveSummary, archivedRows, listEventFiles, recountArchive } from './state.ts';

// The state is only a cache, so each run compares it with the table. A row count bills nothing.

/** Whether the table has an offset past the archive's `chainEnds`. */
export function isAheadOfArchive(
  tableEnds: PartitionEnds,
  chainEnds: ArchiveSummary['ends'],
): boolean {
  const archived = (partition: string) =>
    Object.entries(chainEnds).map(([chain, end]) => (partitionOf(chain) === partition ? end : 0));
  return Object.entries(tableEnds).some(
    ([partition, end]) => end > Math.max(0, ...archived(partition)),
  );
}

export interface RowCountMismatch {
  readonly fault: Fault;
  /** Whether reading on would archive events that the table has already. */
  readonly stopsReading: boolean;
}

/** The checks of one table against its files. */
export function tableChecks({ name, dataset }: History, ports: HistoryPorts, table: string) {
  const { archive, tables, clock } = ports;

  /** The summary to continue from. Throws if the table was filled from another archive. */
  async function loadSummary(cached: ArchiveSummary | undefined): Promise<ArchiveSummary> {
    // A state written before `awaitingRows` existed lacks those counts, so it is recounted.
    const isCurrent =
      cached && !cached.needsRecount && cached.awaitingRows.length === cached.awaiting.length;
    if (isCurrent && cached.files > 0) return structuredClone(cached);
    // Counted before the listing, since another consumer may archive and load in between.
    const rows = await tables.rowCount(table);
    const summary = recountArchive(cached, await listEventFiles(archive, table));
    if (summary.files > 0 || rows === 0) return summary;
    throw new FirnError(
      'refused',
      `${dataset}.${table} has ${rows} rows and the archive of ${name} is empty, so reading the topic would double them`,
      `if the pipeline or the deployment was renamed, put the name back; to empty the table and read the topic again, run \`firn reload ${name} --type ${table} --force\``,
    );
  }

  async function surplusRows(
    summary: ArchiveSummary,
    rows: number,
  ): Promise<RowCountMismatch | undefined> {
    const cached = summary.tableEnds;
    const recount = async () => {
      const files = await listEventFiles(archive, table);
      Object.assign(summary, recountArchive(summary, files));
      return files;
    };
    // The summary may just be out of date, so the archive is counted first.
    let files = await recount();
    if (rows <= archivedRows(summary)) return undefined;
    // This query is billed, so its answer is kept for a day.
    const isFresh = cached !== null && clock.now() - cached.at < DAY_MS;
    const tableEnds = isFresh ? cached : { at: clock.now(), ends: await tables.ends(table) };
    if (!isFresh) files = await recount();
    summary.tableEnds = tableEnds;

    const stopsReading = isAheadOfArchive(tableEnds.ends, summary.ends);
    const counts = `${dataset}.${table} has ${rows} rows, and the archive of ${name} only ${archivedRows(summary)}`;
    const reload = `firn reload ${name} --type ${table}`;
    const fault =
      stopsReading || files.length < summary.files || missingFileMessage(files)
        ? {
            message: `${counts}; ${stopsReading ? "reading the topic would double the table's newest" : 'the archive has lost files'}`,
            remedy: `restore the archive's files, or undo a renaming; to drop the rows that it lacks and read on from its end, run \`${reload} --force\``,
          }
        : {
            message: `${counts}; the others are doubled, or are not Firn's`,
            remedy: `copy any that you need, then run \`${reload}\`, which leaves only the archive's`,
          };
    return { fault, stopsReading };
  }

  /** Finds a table with fewer rows than the transfers have loaded, or more than the archive has. */
  async function checkRowCount(summary: ArchiveSummary): Promise<RowCountMismatch | undefined> {
    const loaded = summary.awaitingRows.reduce((left, rows) => left - rows, archivedRows(summary));
    const rows = await tables.rowCount(table);
    if (rows > archivedRows(summary)) return surplusRows(summary, rows);
    summary.tableEnds = null;
    if (rows >= loaded) return undefined;
    const fault = {
      message: `${dataset}.${table} has ${rows} rows, and ${loaded} were loaded into it`,
      remedy: `run \`firn reload ${name} --type ${table}\`, which fills it again from the archive`,
    };
    return { fault, stopsReading: false };
  }

  return { loadSummary, checkRowCount };
}
