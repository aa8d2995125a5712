import type { History } from '../../model/kinds/history/settings.ts';
import { MINUTE_MS } from '../../model/time.ts';
import { FirnError, isKind } from '../core/errors.ts';
import { Backfill } from './backfill/files.ts';
import {
  type ArchiveContents,
  fileCount,
  listEventFiles,
  missingFileMessage,
  readContents,
} from './contents.ts';
import type { EventsFile } from './files.ts';
import { ALL_MONTHS } from './months.ts';
import type { HistoryPorts } from './ports.ts';
import { firstKeptMonth } from './retention.ts';
import { checkedRows, type HistoryReload, summariseArchive } from './state.ts';
import {
  abandonOpenSwaps,
  advanceSwap,
  enableTransfer,
  filesOfSwap,
  recordSwap,
  type Swap,
} from './swaps.ts';
import { isAheadOfArchive } from './table-check.ts';

/** A run that was asked for may take a while to be listed. */
const RUN_APPEARS_MS = 5 * MINUTE_MS;

export interface ReloadProgress {
  /** The reload's new state, to be stored before the next step. */
  readonly reload: HistoryReload;
  /** Whether the next step only makes sense after a while. */
  readonly waiting: boolean;
  /** Whether it waits because the run has no more time for copying files. */
  readonly isCopying?: boolean;
  readonly error?: unknown;
}

const startOver = (reload: HistoryReload): HistoryReload => ({
  ...reload,
  cutoff: null,
  firstMonth: undefined,
  layout: undefined,
  drainingSince: null,
  attempt: reload.attempt + 1,
});

function swapOf(reload: HistoryReload, table: string, cutoff: number): Swap {
  const { id, attempt, firstMonth = ALL_MONTHS } = reload;
  const suffix = firstMonth === ALL_MONTHS ? '' : `_${firstMonth}`;
  return { table, id: `${id}_${attempt}_${cutoff}${suffix}`, cutoff, firstMonth };
}

/**
 * A transfer's record of what it has loaded cannot be read or reset. So the rebuild waits until the
 * transfer has loaded every file: then no later run can add one of those files again.
 */
async function drain(
  ports: HistoryPorts,
  table: string,
  reload: HistoryReload,
  wanted: Pick<HistoryReload, 'firstMonth' | 'layout'>,
): Promise<ReloadProgress> {
  const { transfers, archive, clock } = ports;
  const wait = { reload, waiting: true };
  const status = await transfers.status(table);
  if (status.running) return wait;
  const cutoff = status.succeededAt ?? 0;
  // Listed anew after the status, so that no file which that run took is missed.
  const drained = (await listEventFiles(archive, table)).every(
    ({ createdAt }) => createdAt < cutoff,
  );
  if (drained && !status.enabled) {
    const loading = { ...reload, ...wanted, cutoff };
    const swap = swapOf(loading, table, cutoff);
    if (!(await abandonOpenSwaps(ports, table, swap.id))) return wait;
    await recordSwap(ports, swap, 'begun');
    // Someone may have enabled the transfer before the swap was recorded, so check it again.
    const again = await transfers.status(table);
    const isUnchanged = !again.enabled && !again.running && (again.succeededAt ?? 0) === cutoff;
    return { reload: isUnchanged ? loading : reload, waiting: false };
  }
  if (!status.enabled) return { reload, waiting: !(await enableTransfer(ports, table)) };
  if (drained) {
    // The next step reads the status again, since a run may start before this takes effect.
    await transfers.setEnabled(table, false);
    return { reload, waiting: false };
  }

  const { drainingSince } = reload;
  if (drainingSince !== null && status.failure && status.failure.at >= drainingSince) {
    const message = `the transfer that has to precede the reload failed: ${status.failure.message}`;
    const remedy = `fix the transfer, or run \`firn reload --cancel ${reload.id}\` to release the consumer`;
    const error = new FirnError('refused', message, remedy);
    return { reload: { ...reload, drainingSince: null }, waiting: true, error };
  }
  const now = clock.now();
  if (drainingSince !== null && cutoff < drainingSince && now < drainingSince + RUN_APPEARS_MS)
    return wait;
  await transfers.start(table);
  return { reload: { ...reload, drainingSince: now }, waiting: transfers.scheduled };
}

async function rebuild(
  ports: HistoryPorts,
  table: string,
  reload: HistoryReload,
  cutoff: number,
  files: readonly EventsFile[],
  backfill: Backfill | undefined,
): Promise<ReloadProgress> {
  const { transfers, clock } = ports;
  const loaded = files.map((file) => ({
    name: backfill?.nameOf(file) ?? file.name,
    rows: file.rows,
  }));
  try {
    if (!(await advanceSwap(ports, swapOf(reload, table, cutoff), loaded)))
      return { reload, waiting: true };
  } catch (error) {
    if (isKind(error, 'unavailable')) throw error;
    return { reload: startOver(reload), waiting: true, error };
  }
  // If someone ran the transfer meanwhile, the swap may have dropped what it loaded.
  const status = await transfers.status(table);
  if (status.running) return { reload, waiting: true };
  if ((status.succeededAt ?? 0) !== cutoff) return { reload: startOver(reload), waiting: false };

  if (!status.enabled && !(await enableTransfer(ports, table))) return { reload, waiting: true };
  const rest = reload.tables.slice(1);
  const unfit = backfill?.unfitIn(files);
  const next = {
    ...startOver(reload),
    ...(unfit && { unfit: [...(reload.unfit ?? []), unfit] }),
    isPreparing: undefined,
    tables: rest,
    done: [...reload.done, table],
  };
  return { reload: rest.length > 0 ? next : { ...next, finishedAt: clock.now() }, waiting: false };
}

/** Why the table may have events that the archive lacks, if so. */
async function gapIn(
  ports: HistoryPorts,
  table: string,
  contents: ArchiveContents,
  archivedFiles: number,
) {
  const { tables } = ports;
  const broken = missingFileMessage(table, contents);
  if (broken) return broken;
  if (fileCount(contents) < archivedFiles) return 'the archive lacks its newest files';
  const rows = await tables.rowCount(table);
  if (rows <= checkedRows(summariseArchive(contents))) return undefined;
  if (fileCount(contents) === 0) return 'the archive is empty, and the table is not';
  // A state that was lost has no count of the files, so the table's offsets are compared.
  const tableEnds = await tables.ends(table);
  return isAheadOfArchive(tableEnds, summariseArchive(await readContents(ports, table)).ends)
    ? "the table has events past the archive's newest file"
    : undefined;
}

export interface ReloadStep {
  /** How many files the consumer knows to have written. */
  readonly archivedFiles: number;
  /** Asked between copies of files. */
  readonly mayGoOn: () => Promise<boolean>;
}

async function stepOf(
  settings: History,
  ports: HistoryPorts,
  reload: HistoryReload,
  contents: ArchiveContents,
  { mayGoOn }: ReloadStep,
): Promise<ReloadProgress> {
  const [table = ''] = reload.tables;
  const { cutoff } = reload;
  const topic = settings.topics.find((it) => it.table === table);
  const backfill = topic && (await Backfill.open(settings, topic, ports));
  const layout = backfill?.layout;
  const firstMonth = firstKeptMonth(settings, contents.expiry, ports.clock.now()) || undefined;
  // The retention or the columns have changed, so the swap would load the wrong rows.
  if (cutoff !== null && (firstMonth !== reload.firstMonth || layout !== reload.layout))
    return { reload: startOver(reload), waiting: false };
  const files = filesOfSwap(contents, {
    cutoff: cutoff ?? Infinity,
    firstMonth: firstMonth ?? ALL_MONTHS,
  });
  if (backfill && !(await backfill.prepare(files, mayGoOn))) {
    const isPreparing = reload.isPreparing ?? cutoff === null;
    return { reload: { ...reload, isPreparing }, waiting: true, isCopying: true };
  }
  const prepared = { ...reload, isPreparing: false };
  return cutoff === null
    ? drain(ports, table, prepared, { firstMonth, layout })
    : rebuild(ports, table, prepared, cutoff, files, backfill);
}

/** One step of a reload: copy outdated files, drain and disable the transfer, swap, enable it. */
export async function advanceReload(
  settings: History,
  ports: HistoryPorts,
  reload: HistoryReload,
  step: ReloadStep,
): Promise<ReloadProgress> {
  const [table = ''] = reload.tables;
  const contents = await readContents(ports, table);
  const gap = reload.force ? undefined : await gapIn(ports, table, contents, step.archivedFiles);
  if (!gap) return stepOf(settings, ports, reload, contents, step);
  const remedy =
    'the table may hold the only copy of those events; restore the files, or reload with --force';
  return {
    reload: { ...reload, cancelled: true, finishedAt: ports.clock.now() },
    waiting: false,
    error: new FirnError('bad-data', `reload ${reload.id} is given up: ${gap}`, remedy),
  };
}
