import type { Dataset, TableMetadata } from '@google-cloud/bigquery';
import { FirnError } from '../../core/errors.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type { DatasetTables, PartitionEnds } from '../../history/ports.ts';
import { fieldsOf } from '../../ports/source.ts';
import type { GoogleAccess } from './access.ts';
import { BigQueryJobs, bigQueryClient, type JobSettings } from './bigquery-jobs.ts';
import { callGoogle, unlessStatus } from './calls.ts';
import { highestOffsets, offsetChecksum } from './google-sql.ts';

/** The most that one load job may name. */
const FILES_PER_LOAD = 10_000;

const draftOf = (table: string, id: string): string =>
  `firn_reload_${table}_${id}`.replaceAll('-', '_');

const swapJobOf = (draft: string): string => `${draft}_swap`;

export interface HistoryTablesOptions extends JobSettings {
  readonly dataset: string;
  readonly archiveBucket: string;
}

export class HistoryTables implements DatasetTables {
  readonly #options: HistoryTablesOptions;
  readonly #project: string;
  readonly #dataset: Dataset;
  readonly #jobs: BigQueryJobs;
  readonly #retryPolicy: RetryPolicy;

  constructor(access: GoogleAccess, options: HistoryTablesOptions) {
    this.#options = options;
    this.#project = access.project;
    this.#dataset = bigQueryClient(access).dataset(options.dataset);
    this.#jobs = new BigQueryJobs(access, options);
    this.#retryPolicy = access.retryPolicy;
  }

  #reference(tableId: string) {
    return { projectId: this.#project, datasetId: this.#options.dataset, tableId };
  }

  async #metadata(table: string): Promise<TableMetadata> {
    return (
      await callGoogle(`describing ${table}`, this.#retryPolicy, () =>
        this.#dataset.table(table).getMetadata(),
      )
    )[0];
  }

  /** Whether the draft has all the files. Each job runs once for its id, so none is loaded twice. */
  async #fill(table: string, draft: string, files: readonly string[]): Promise<boolean> {
    const { schema, timePartitioning, clustering, description } = await this.#metadata(table);
    await callGoogle(`creating ${draft}`, this.#retryPolicy, () =>
      this.#dataset.createTable(draft, { schema, timePartitioning, clustering, description }),
    ).catch(unlessStatus(409));
    for (let at = 0; at < files.length; at += FILES_PER_LOAD) {
      const jobId = `${draft}_load_${at}`;
      const load = {
        sourceUris: files
          .slice(at, at + FILES_PER_LOAD)
          .map((file) => `gs://${this.#options.archiveBucket}/${file}`),
        sourceFormat: 'NEWLINE_DELIMITED_JSON',
        destinationTable: this.#reference(draft),
        createDisposition: 'CREATE_NEVER',
        writeDisposition: 'WRITE_APPEND',
      };
      await this.#jobs.start(jobId, { load });
      if (!(await this.#jobs.finished(jobId))) return false;
    }
    return true;
  }

  /** Fails with a 404 if the job was never started. */
  async #hasSwapped(draft: string): Promise<boolean> {
    const jobId = swapJobOf(draft);
    const job = await this.#jobs.finished(jobId);
    if (job?.configuration?.query) {
      // This worker may have made it again.
      await this.#drop(draft);
      throw new FirnError('transient', `another run gave up ${jobId}`, 'the reload starts over');
    }
    return job !== undefined;
  }

  async #swap(
    table: string,
    draft: string,
    files: readonly string[],
    rows: number,
  ): Promise<boolean> {
    // The swap comes first, since the draft is deleted after it.
    const swapped = await this.#hasSwapped(draft).catch(unlessStatus(404));
    if (swapped !== undefined) return swapped;
    if (!(await this.#fill(table, draft, files))) return false;
    const loaded = await this.rowCount(draft);
    if (loaded !== rows) {
      throw new FirnError(
        'bad-data',
        `the archive's files gave ${loaded} rows, not ${rows}, so ${table} is left as it was`,
        'restore any file that was edited',
      );
    }
    const copy = {
      sourceTable: this.#reference(draft),
      destinationTable: this.#reference(table),
      createDisposition: 'CREATE_NEVER',
      writeDisposition: 'WRITE_TRUNCATE',
    };
    await this.#jobs.start(swapJobOf(draft), { copy });
    return (await this.#hasSwapped(draft).catch(unlessStatus(404))) ?? false;
  }

  async #drop(draft: string): Promise<void> {
    await callGoogle(`deleting ${draft}`, this.#retryPolicy, () =>
      this.#dataset.table(draft).delete(),
    ).catch(unlessStatus(404));
  }

  async rebuild(
    table: string,
    id: string,
    files: readonly string[],
    rows: number,
  ): Promise<boolean> {
    const draft = draftOf(table, id);
    const done = await this.#swap(table, draft, files, rows);
    if (done) await this.#drop(draft);
    return done;
  }

  async abandon(table: string, id: string): Promise<boolean> {
    const draft = draftOf(table, id);
    // A free query takes the job's id, so that no late worker can start the copy.
    await this.#jobs.start(swapJobOf(draft), this.#jobs.queryJob('SELECT 1'));
    const hasEnded = await this.#jobs.hasEnded(swapJobOf(draft));
    if (hasEnded) await this.#drop(draft);
    return hasEnded;
  }

  async rowCount(table: string): Promise<number> {
    return Number((await this.#metadata(table)).numRows ?? 0);
  }

  async ends(table: string): Promise<PartitionEnds> {
    const { rows } = await this.#jobs.query(highestOffsets(this.#reference(table)));
    return Object.fromEntries(rows.map((row) => [row.kafka_partition, Number(row.highest) + 1]));
  }

  async checksum(table: string): Promise<{ rows: number; offsets: bigint }> {
    const [row] = (await this.#jobs.query(offsetChecksum(this.#reference(table)))).rows;
    return {
      rows: Number(row?.counted),
      offsets: BigInt(String(row?.summed).replace(/\.0*$/, '')),
    };
  }

  async columns(table: string): Promise<Record<string, string>> {
    const { schema } = await this.#metadata(table);
    return Object.fromEntries(fieldsOf(schema?.fields).map(({ name, type }) => [name, type]));
  }
}
