import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { FirnError } from '../../../core/errors.ts';
import type { Log } from '../../../core/log.ts';

const EXTENSION = /\.(?:parquet|(?:jsonl|ndjson|json)(?:\.gz)?)$/i;

export interface TableFile {
  readonly path: string;
  readonly bytes: number;
  /** The file's mtime, in whole milliseconds. */
  readonly committedAt: number;
}

export const isParquet = (file: string): boolean => /\.parquet$/i.test(file);

/** Leaves out what editors, file managers and export tools put beside the data. */
export const visibleEntries = (directory: string): string[] =>
  readdirSync(directory)
    .filter((name) => !/^[._~]/.test(name))
    .sort()
    .map((name) => path.join(directory, name));

export const isFolder = (entry: string) =>
  statSync(entry, { throwIfNoEntry: false })?.isDirectory();

/** Finds tables among the files and folders of a dataset's directory. */
export class TableFiles {
  readonly #directory: string;
  readonly #log: Log;
  readonly #ignored = new Set<string>();
  #entries: Map<string, string[]> | undefined;

  constructor(directory: string, log: Log) {
    this.#directory = directory;
    this.#log = log;
  }

  #ignore(file: string): void {
    if (!this.#ignored.has(file))
      this.#log.warn({ file }, 'ignored: not .parquet, .jsonl or .jsonl.gz');
    this.#ignored.add(file);
  }

  /** Lists the tables, reading the directory afresh. */
  names(): string[] {
    if (!isFolder(this.#directory)) {
      const remedy = 'create it, and put the tables in it as <table>.parquet or <table>.jsonl';
      throw new FirnError('not-found', `there is no folder ${this.#directory}`, remedy);
    }
    const entries = new Map<string, string[]>();
    for (const entry of visibleEntries(this.#directory)) {
      const name = path.basename(entry).replace(EXTENSION, '');
      if (!EXTENSION.test(entry) && !isFolder(entry)) this.#ignore(entry);
      else entries.set(name, [...(entries.get(name) ?? []), entry]);
    }
    this.#entries = entries;
    return [...entries.keys()];
  }

  /** Undefined if there is no such table. An empty folder is an empty table, dated by its mtime. */
  find(table: string): { files: TableFile[]; createdAt: number; modifiedAt: number } | undefined {
    if (!this.#entries?.has(table)) this.names();
    const [entry, duplicate] = this.#entries?.get(table) ?? [];
    if (duplicate) {
      const message = `${entry} and ${duplicate} are both the table ${table}`;
      throw new FirnError('bad-data', message, `keep one, or move both into a folder ${table}/`);
    }
    const stats = entry === undefined ? undefined : statSync(entry, { throwIfNoEntry: false });
    if (entry === undefined || !stats) return undefined;
    const entries = stats.isDirectory() ? visibleEntries(entry) : [entry];
    const files = entries.flatMap((file) => {
      const stats = statSync(file, { throwIfNoEntry: false });
      if (stats?.isFile() && EXTENSION.test(file)) {
        return [{ path: file, bytes: stats.size, committedAt: Math.round(stats.mtimeMs) }];
      }
      this.#ignore(file);
      return [];
    });
    if (files.length === 0 && entries.length > 0) {
      const remedy =
        'end the names of its files in .parquet, .jsonl or .jsonl.gz, or empty it for a table with no rows';
      throw new FirnError('bad-data', `${entry} has no file that Firn can read`, remedy);
    }
    const times = files.map(({ committedAt }) => committedAt).sort((a, b) => a - b);
    const empty = Math.round(stats.mtimeMs);
    return { files, createdAt: times[0] ?? empty, modifiedAt: times.at(-1) ?? empty };
  }
}
