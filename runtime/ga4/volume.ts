import type { Volume } from '../../model/cost/usage.ts';
import type { ExportType } from '../../model/kinds/ga4/export-types.ts';
import type { Ga4Property } from '../../model/kinds/ga4/settings.ts';
import type { SourceDataset } from '../ports/source.ts';
import { listGa4Tables } from './check-source.ts';

const DAYS = 7;

/** A day's rows, as the mean of the newest tables. It reads metadata alone, which is free. */
export async function ga4Volume(
  { exports }: Ga4Property,
  source: SourceDataset,
): Promise<Volume | undefined> {
  const tables = (await listGa4Tables(source)).sort((a, b) => b.date.localeCompare(a.date));
  async function mean(type: ExportType) {
    const newest = tables.filter((it) => it.type === type).slice(0, DAYS);
    const described = await Promise.all(newest.map(({ name }) => source.describe(name)));
    const versions = described.flatMap((table) => table?.version ?? []);
    const meanOf = (key: 'rows' | 'bytes') =>
      versions.reduce((sum, it) => sum + it[key], 0) / versions.length;
    return versions.length > 0 ? { rows: meanOf('rows'), bytes: meanOf('bytes') } : undefined;
  }
  const events = (await mean('daily')) ?? (await mean('fresh_daily')) ?? (await mean('intraday'));
  const users = await Promise.all(exports.filter((type) => type.endsWith('users')).map(mean));
  const absent = exports.filter((type) => !tables.some((it) => it.type === type));
  const userBytes = users.reduce((sum, it) => sum + (it?.bytes ?? 0), 0);
  return events && { ...events, absent, userBytes };
}
