import prettyBytes from 'pretty-bytes';
import type { Ga4Property } from '../../../model/kinds/ga4/settings.ts';
import type { BigQuerySource } from '../../adapters/google/bigquery-source.ts';
import { type Checklist, ensure } from '../../core/checklist.ts';
import { listGa4Tables } from '../../ga4/check-source.ts';

/** Every intraday increment relies on APPENDS, whose use on GA4 tables is undocumented. */
async function checkAppends(source: BigQuerySource): Promise<string | undefined> {
  const intraday = (await listGa4Tables(source)).filter(({ type }) => type === 'intraday');
  const newest = intraday
    .map(({ name }) => name)
    .sort()
    .at(-1);
  const table = newest === undefined ? undefined : await source.describe(newest);
  if (!table || table.readableUntil <= table.version.createdAt) return undefined;
  const until = table.readableUntil;
  const middle = (table.version.createdAt + until) / 2;
  const windows = await source.countWindows(table.name, middle, until);
  const { rows } = await source.countUntil(table.name, until);
  ensure(
    windows.rows === rows,
    `two windows of APPENDS have ${windows.rows} rows of ${table.name}, which has ${rows}`,
    'intraday rows may be missing until their day closes; report this',
  );
  return `two windows add up to the ${rows} rows of ${table.name}, and billed ${prettyBytes(windows.bytesBilled)}`;
}

/** The checks of `firn doctor` that read a property's rows in BigQuery. */
export async function checkReading(
  checks: Checklist,
  settings: Ga4Property,
  source: BigQuerySource,
) {
  await checks.check('reading rows', async () => {
    const [table] = await listGa4Tables(source);
    return table && `${table.name} has ${(await source.checksum(table.name, [])).rows} rows`;
  });
  if (settings.exports.includes('intraday'))
    await checks.check('APPENDS', () => checkAppends(source));
}
