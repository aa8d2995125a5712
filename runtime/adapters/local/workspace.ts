import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { UsageError } from '../../../model/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Bucket } from '../../ports/bucket.ts';
import { createIfMissing } from './duckdb/instance.ts';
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
    // DuckDB reads what follows a ? as options, and then looks for its log in the wrong place.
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

  /** The topics' index is kept beside the archives, so that deleting `buckets/` resets both. */
  topics(log: Log): FolderTopics {
    return new FolderTopics(this.path('topics'), this.path('buckets', '.topics'), log);
  }

  /** Keeps other processes out until `close`. A command that only reads state needs no lock. */
  async lock(): Promise<void> {
    mkdirSync(this.path('.firn'), { recursive: true });
    this.#unlock = await takeProcessLock(this.path('.firn', 'lock.duckdb'));
  }

  /** A deleted warehouse means "start again", so the state that describes it goes too. */
  async prepareWarehouse(stateBucket: string): Promise<void> {
    if (existsSync(this.warehouse.path)) return;
    rmSync(this.path('buckets', stateBucket), { recursive: true, force: true });
    rmSync(`${this.warehouse.path}.wal`, { force: true });
    await createIfMissing(this.warehouse.path);
  }

  async close(): Promise<void> {
    await this.warehouse.close();
    this.#unlock?.();
  }
}
