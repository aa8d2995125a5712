import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { duckdbString } from '../../../../model/quoting.ts';
import type { FileReader } from '../files/file-reader.ts';
import type { StagedFolders } from '../staged-folders.ts';

const ROW = `SELECT '20260131' AS event_date,
  [{key: 'wide', value: {string_value: NULL::VARCHAR, int_value: -5164663614086310235}},
    {key: 'text', value: {string_value: 'é "\\', int_value: NULL}}] AS event_params,
  [{item_params: [{key: 'inner'}]}] AS items,
  NULL::VARCHAR AS user_id,
  []::VARCHAR[] AS user_properties`;

/** Writes the two test rows of `firn doctor`, or none, as a Parquet file, and stages it. */
export async function exportCanary(
  staged: StagedFolders,
  reader: FileReader,
  folder: string,
  empty: boolean,
) {
  const file = path.join(path.dirname(staged.convertedRows(folder)), 'canary.parquet');
  mkdirSync(path.dirname(file), { recursive: true });
  const copy = `COPY (${ROW} FROM range(${empty ? 0 : 2})) TO ${duckdbString(file)}`;
  const rows = Number((await reader.query(file, copy)).value(0, 0));
  staged.finish(folder, rows, [file]);
  return rows;
}
