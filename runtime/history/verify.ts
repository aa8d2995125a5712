import type { Difference } from '../core/capabilities.ts';
import { messageOf } from '../core/errors.ts';
import { filesFrom, missingFileMessage, readContents } from './contents.ts';
import { readExpiry } from './expiry.ts';
import type { HistoryPorts } from './ports.ts';

export interface Comparison {
  readonly differences: Difference[];
  /** The events that the filter has kept out of the files that the archive still has. */
  readonly filtered: number;
}

/**
 * Compares a table's rows and offsets with those of the files that a transfer has loaded. Months
 * that retention has deleted are left out on both sides.
 */
export async function compareTable(ports: HistoryPorts, table: string): Promise<Comparison> {
  const { archive, tables, transfers } = ports;
  const differs = (problem: string, found?: Partial<Difference>) => ({
    differences: [
      { slice: table, problem, sourceRows: null, sinkRows: 0, repairable: false, ...found },
    ],
    filtered: 0,
  });
  try {
    const { succeededAt } = await transfers.status(table);
    const contents = await readContents(ports, table);
    const { checkedFrom } = contents.expiry;
    const files = filesFrom(contents, checkedFrom);
    const sink = await tables.checksum(table, checkedFrom);
    const after = await transfers.status(table);
    if (after.running || after.succeededAt !== succeededAt)
      return differs('not compared: a transfer is running; try again');
    if ((await readExpiry(archive, table)).checkedFrom !== checkedFrom)
      return differs('not compared: retention is deleting a month; try again');
    const broken = missingFileMessage(table, contents);
    if (broken) return differs(broken, { sinkRows: sink.rows });

    // A run may also have taken files that were created while it started.
    const inOrder = files.toSorted((a, b) => a.createdAt - b.createdAt);
    const due = inOrder.filter(({ createdAt }) => createdAt < (succeededAt ?? 0));
    const dueRows = due.reduce((sum, { rows }) => sum + rows, 0);
    let rows = 0;
    let offsets = 0n;
    for (const file of inOrder) {
      if (rows >= dueRows && rows >= sink.rows) break;
      rows += file.rows;
      offsets += file.offsets;
    }
    if (rows === sink.rows && offsets === sink.offsets) {
      const filtered = contents.files.reduce((sum, file) => sum + file.filtered, 0);
      if (!after.failure) return { differences: [], filtered };
      const problem = `the last transfer failed: ${after.failure.message}`;
      return differs(problem, { sourceRows: rows, sinkRows: sink.rows });
    }
    const problem =
      sink.rows === dueRows
        ? 'the offsets differ'
        : `the table has ${sink.rows < dueRows ? 'fewer' : 'more'} rows than the archive`;
    return differs(problem, { sourceRows: dueRows, sinkRows: sink.rows, repairable: true });
  } catch (error) {
    return differs(`not compared: ${messageOf(error)}`);
  }
}
