import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { duckdbString } from '../../../model/quoting.ts';
import { Sql } from '../../ports/sql.ts';
import type { Landing } from '../../staged/warehouse.ts';
import { listIfExists, readIfExists, writeAtomically } from './disk.ts';
import { fileLiteral, readParquet } from './duckdb/instance.ts';

const MANIFEST = 'manifest.json';
const CONVERTED_ROWS = 'rows.jsonl';

/** A quote inside a JSON string is escaped, so in minified JSON only a key can match. */
const NULL_FIELD = String.raw`"(?:[^"\\,:\]}]|\\.)(?:[^"\\]|\\.)*":null`;
const WITHOUT_NULLS = String.raw`regexp_replace(regexp_replace(raw, ',${NULL_FIELD}', '', 'g'), '\{${NULL_FIELD},?', '{', 'g')`;

export interface Manifest {
  readonly rows: number;
  /** Source files. Paths are relative to the manifest, so that the workspace can be moved. */
  readonly parquet: readonly string[];
  /** Equal for exports whose Parquet files can be read as one table. */
  readonly schema?: string;
}

/**
 * The staging prefix, which in local mode also serves as the landing table. An export is a manifest
 * that points at the source's Parquet files, plus a file of the rows converted from JSONL.
 */
export class StagedFolders implements Landing {
  readonly #root: string;
  readonly #excludeNulls: boolean;

  constructor(root: string, excludeNulls: boolean) {
    this.#root = root;
    this.#excludeNulls = excludeNulls;
  }

  convertedRows(folder: string): string {
    return path.join(this.#root, folder, CONVERTED_ROWS);
  }

  manifest(folder: string): Manifest | undefined {
    const text = readIfExists(path.join(this.#root, folder, MANIFEST));
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** Writes the manifest. It comes last, and so marks the export as finished. */
  finish(folder: string, rows: number, files: readonly string[], schema?: string): void {
    const directory = path.join(this.#root, folder);
    const parquet = files.map((file) => path.relative(directory, file));
    const manifest = JSON.stringify({ rows, schema, parquet });
    writeAtomically(path.join(directory, MANIFEST), manifest, { fsync: false });
  }

  parquetFiles(folder: string): string[] {
    const files = this.manifest(folder)?.parquet ?? [];
    return files.map((file) => path.resolve(this.#root, folder, file));
  }

  /** One scan a schema: with GA4's wide rows, planning takes longer than reading a small table. */
  #parquetScans(folders: readonly string[]): string[] {
    const bySchema = new Map<string, { file: string; folder: string }[]>();
    for (const folder of folders) {
      const key = this.manifest(folder)?.schema ?? folder;
      const files = this.parquetFiles(folder).map((file) => ({ file, folder }));
      if (files.length > 0) bySchema.set(key, [...(bySchema.get(key) ?? []), ...files]);
    }
    return [...bySchema.values()].map((files) => {
      const names = files.map(({ folder }) => duckdbString(folder));
      const folder =
        new Set(names).size > 1
          ? `[${names.join(', ')}][CAST(file_index AS BIGINT) + 1]`
          : names[0];
      const scan = readParquet(files.map(({ file }) => file));
      return `SELECT to_json(firn_row) AS raw, ${folder} AS folder FROM ${scan} AS firn_row`;
    });
  }

  rows(folders: readonly string[]): Sql {
    const selects = this.#parquetScans(folders);
    // All converted files share one scan, because each scan allocates its own buffers.
    const converted = folders.map((folder) => this.convertedRows(folder)).filter(existsSync);
    if (converted.length > 0) {
      selects.push(`SELECT json AS raw,
          regexp_extract(replace(filename, '\\', '/'), '.*(run=[^/]+/attempt=[0-9]+)', 1) AS folder
        FROM read_ndjson_objects([${converted.map(fileLiteral).join(', ')}],
          filename = true, hive_partitioning = false)`);
    }
    const rows = selects.join(' UNION ALL ');
    return new Sql(
      this.#excludeNulls ? `SELECT ${WITHOUT_NULLS} AS raw, folder FROM (${rows})` : rows,
    );
  }

  async count(folders: readonly string[]): Promise<Map<string, number>> {
    return new Map(folders.map((folder) => [folder, this.manifest(folder)?.rows ?? 0]));
  }

  /** Files land by reference as they are exported, so there is never one to load again. */
  async reload(): Promise<void> {}

  async sweep(liveRunIds: readonly string[]): Promise<void> {
    const live = new Set(liveRunIds.map((id) => `run=${id}`));
    for (const entry of listIfExists(this.#root)) {
      if (!live.has(entry)) rmSync(path.join(this.#root, entry), { recursive: true });
    }
  }
}
