import type { Dataset, GetTablesOptions, TableMetadata } from '@google-cloud/bigquery';
import { MINUTE_MS } from '../../../model/time.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type { ListedTable, SourceTable } from '../../ports/source.ts';
import type { GoogleAccess } from './access.ts';
import { bigQueryClient } from './bigquery-jobs.ts';
import { callGoogle, unlessStatus } from './calls.ts';
import type { TableReference } from './google-sql.ts';

/** Covers clock skew, and commits that APPENDS does not show yet. Google gives no bound. */
const COMMIT_LAG_MS = 5 * MINUTE_MS;
const PAGE_SIZE = 1000;

/** `askedAt` must be a time before the metadata was requested. */
export const sourceTableOf = (
  name: string,
  table: TableMetadata,
  askedAt: number,
): SourceTable => ({
  name,
  version: {
    createdAt: Number(table.creationTime),
    modifiedAt: Number(table.lastModifiedTime),
    rows: Number(table.numRows ?? 0),
    bytes: Number(table.numBytes ?? 0),
  },
  streaming: table.streamingBuffer !== undefined,
  readableUntil: askedAt - COMMIT_LAG_MS,
});

/** The calls on one dataset's metadata, none of which is billed. */
export class BigQueryTables {
  readonly #project: string;
  readonly #datasetId: string;
  readonly #dataset: Dataset;
  readonly #retryPolicy: RetryPolicy;

  constructor(access: GoogleAccess, project: string, dataset: string) {
    this.#project = project;
    this.#datasetId = dataset;
    this.#dataset = bigQueryClient(access).dataset(dataset, { projectId: project });
    this.#retryPolicy = access.retryPolicy;
  }

  reference(tableId: string): TableReference {
    return { projectId: this.#project, datasetId: this.#datasetId, tableId };
  }

  /** Lists native tables, and leaves out views and external tables. */
  async list(): Promise<ListedTable[]> {
    const listed: ListedTable[] = [];
    const what = `listing ${this.#project}.${this.#datasetId}`;
    // Page by page, so that each has its own deadline and retries.
    let next: GetTablesOptions | null = { maxResults: PAGE_SIZE, autoPaginate: false };
    while (next) {
      const page: GetTablesOptions = next;
      const [tables, after] = await callGoogle(what, this.#retryPolicy, () =>
        this.#dataset.getTables(page),
      );
      for (const { id, metadata } of tables) {
        const { type, creationTime }: TableMetadata = metadata;
        if (id && type === 'TABLE') listed.push({ name: id, createdAt: Number(creationTime) });
      }
      next = after ?? null;
    }
    return listed;
  }

  async metadata(name: string): Promise<TableMetadata> {
    const [table] = await callGoogle(`describing ${name}`, this.#retryPolicy, () =>
      this.#dataset.table(name).getMetadata(),
    );
    return table;
  }

  /** Does nothing if the table exists. */
  async create(name: string, metadata: TableMetadata): Promise<void> {
    await callGoogle(`creating ${name}`, this.#retryPolicy, () =>
      this.#dataset.createTable(name, metadata),
    ).catch(unlessStatus(409));
  }

  /** Appends the columns that the table lacks. */
  async addColumns(
    name: string,
    columns: readonly { name: string; type: string }[],
  ): Promise<void> {
    const { schema } = await this.metadata(name);
    const existing = schema?.fields ?? [];
    const names = new Set(existing.map((field) => field.name?.toLowerCase()));
    const added = columns
      .filter((column) => !names.has(column.name.toLowerCase()))
      .map(({ name, type }) => ({ name, type, mode: 'NULLABLE' }));
    if (added.length === 0) return;
    // If another function has added a column meanwhile, BigQuery refuses this, and drops nothing.
    await callGoogle(`adding columns to ${name}`, this.#retryPolicy, () =>
      this.#dataset.table(name).setMetadata({ schema: { fields: [...existing, ...added] } }),
    );
  }

  /** Adds labels to those that the table has. Does nothing if the table is gone. */
  async label(name: string, labels: Readonly<Record<string, string>>): Promise<void> {
    await callGoogle(`labelling ${name}`, this.#retryPolicy, () =>
      this.#dataset.table(name).setMetadata({ labels }),
    ).catch(unlessStatus(404));
  }

  async drop(name: string): Promise<void> {
    await callGoogle(`deleting ${name}`, this.#retryPolicy, () =>
      this.#dataset.table(name).delete(),
    ).catch(unlessStatus(404));
  }

  async location(): Promise<string> {
    const what = `describing ${this.#project}.${this.#datasetId}`;
    const [{ location }] = await callGoogle(what, this.#retryPolicy, () =>
      this.#dataset.getMetadata(),
    );
    return location;
  }
}
