import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { UsageError } from '../../../model/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Bucket } from '../../ports/bucket.ts';
import { WarehouseFile } from './duckdb/warehouse-file.ts';
import { FolderBucket } from './folder-bucket.ts';
import { takeProcessLock } from './process-lock.ts';
import { FolderTopics } from './topics/folder-topics.ts';

/** The directory that `--local` names. */
export class Workspace {
  readonly warehouse: WarehouseFile;
  readonly #root: string;
  #unlock: (() => void) | undefined;

  constructor(root: string) {
    if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
      throw new UsageError(
        `--local ${root} is not a folder; create it, with tables in bigquery/<project>/<dataset>/`,
      );
    }
    this.#root = path.resolve(root);
    // DuckDB takes what follows it for options, and looks for its log in the wrong place.
    if (this.#root.includes('?')) {
      throw new UsageError(
        `--local ${this.#root} has a ? in its path, where DuckDB cannot keep a database; rename or move the folder`,
      );
    }
    this.warehouse = new WarehouseFile(this.path('warehouse.duckdb'));
  }

  path(...parts: string[]): string {
    return path.join(this.#root, ...parts);
  }

  bucket(name: string): Bucket {
    return new FolderBucket(this.path('buckets', name));
  }

  /** Their index is with the archives, so that deleting `buckets/` starts both again. */
  topics(log: Log): FolderTopics {
    return new FolderTopics(this.path('topics'), this.path('buckets', '.topics'), log);
  }

  /** Keeps other processes out until `close`. Only reading the state needs no lock. */
  async lock(): Promise<void> {
    mkdirSync(this.path('.firn'), { recursive: true });
    this.#unlock = await takeProcessLock(this.path('.firn', 'lock.duckdb'));
  }

  /** A deleted warehouse means "start again", so the state that describes it goes too. */
  async prepareWarehouse(stateBucket: string): Promise<void> {
    if (existsSync(this.warehouse.path)) return;
    rmSync(this.path('buckets', stateBucket), { recursive: true, force: true });
    rmSync(`${this.warehouse.path}.wal`, { force: true });
    await this.warehouse.create();
  }

  async close(): Promise<void> {
    await this.warehouse.close();
    this.#unlock?.();
  }
}
