import { existsSync } from 'node:fs';
import { stringify } from 'lossless-json';
import { UsageError } from '../../model/errors.ts';
import { queryWarehouse } from '../../runtime/adapters/local/duckdb/query.ts';
import { Workspace } from '../../runtime/adapters/local/workspace.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { formatCount, formatTable, printable } from '../text/output.ts';

/** Laying out a table is slow, and no one reads more. */
const SHOWN_ROWS = 1000;

const cell = (value: unknown): string =>
  typeof value === 'string' ? value : (stringify(value) ?? '');

export default async function sql(options: GlobalOptions, query: string): Promise<ExitStatus> {
  if (options.local === undefined) {
    throw new UsageError('`firn sql` queries the local warehouse; add --local DIR');
  }
  const workspace = new Workspace(options.local);
  const { warehouse } = workspace;
  if (!existsSync(warehouse.path)) {
    throw new UsageError(
      `there is no ${warehouse.path}; \`firn run --local ${options.local}\` makes it`,
    );
  }
  const { columns, rows } = await queryWarehouse(warehouse, query).finally(() => workspace.close());

  if (options.json) {
    console.log(stringify(rows));
    return 0;
  }
  const shown = rows.slice(0, SHOWN_ROWS).map((row) => columns.map((column) => cell(row[column])));
  console.log(printable(formatTable(columns, shown)));
  if (rows.length > shown.length) {
    console.error(`${formatCount(rows.length - shown.length, 'more row')}; --json prints all`);
  }
  return 0;
}
