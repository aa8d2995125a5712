import pRetry from 'p-retry';
import type { HistoryColumn } from '../../../model/kinds/history/config.ts';
import { FirnError, isKind } from '../../core/errors.ts';
import { ensureArchivedRows } from '../../history/files.ts';
import type { DatasetTables, PartitionEnds, Rebuild } from '../../history/ports.ts';
import { fieldsOf } from '../../ports/source.ts';
import type { GoogleAccess } from './access.ts';
import { BigQueryJobs, type JobSettings } from './bigquery-jobs.ts';
import { BigQueryTables } from './bigquery-tables.ts';
import { unlessStatus } from './calls.ts';
import { countBefore, deleteBefore, highestOffsets, offsetChecksum } from './google-sql.ts';

/** BigQuery's limit on the source files of one load job. */
const FILES_PER_LOAD = 10_000;

/** A rebuild loads a draft table, and then copies ("swaps") it over the real one. */
const draftOf = (table: string, id: string): string =>
  `firn_reload_${table}_${id}`.replaceAll('-', '_');

const swapJobOf = (draft: string): string => `${draft}_swap`;

/** BigQuery may report a key with its version, and takes one only without. */
const keyIn = (encryption: { kmsKeyName?: string } | undefined): string | undefined =>
  encryption?.kmsKeyName?.replace(/\/cryptoKeyVersions\/\d+$/, '');

export interface HistoryTablesOptions extends JobSettings {
  readonly dataset: string;
  readonly archiveBucket: string;
}

export class HistoryTables implements DatasetTables {
  readonly #archiveBucket: string;
  readonly #labels: JobSettings['labels'];
  readonly #tables: BigQueryTables;
  readonly #jobs: BigQueryJobs;

  constructor(access: GoogleAccess, options: HistoryTablesOptions) {
    this.#archiveBucket = options.archiveBucket;
    this.#labels = options.labels;
    this.#tables = new BigQueryTables(access, access.project, options.dataset);
    this.#jobs = new BigQueryJobs(access, options);
  }

  /** A draft has its table's key, or else its dataset's. The jobs name it, so that the swap keeps it. */
  async #encryptionOf(draft: string) {
    const kmsKeyName = await this.keyOf(draft);
    return kmsKeyName ? { destinationEncryptionConfiguration: { kmsKeyName } } : {};
  }

  /** Returns true once the draft has all files. A job id runs once, so no file loads twice. */
  async #loadDraft(table: string, draft: string, files: readonly string[]): Promise<boolean> {
    const { schema, timePartitioning, clustering, description, labels, encryptionConfiguration } =
      await this.#tables.metadata(table);
    const kmsKeyName = keyIn(encryptionConfiguration);
    await this.#tables.create(draft, {
      schema,
      timePartitioning,
      clustering,
      description,
      ...(kmsKeyName && { encryptionConfiguration: { kmsKeyName } }),
      labels: { ...labels, ...this.#labels },
    });
    const encryption = await this.#encryptionOf(draft);
    for (let at = 0; at < files.length; at += FILES_PER_LOAD) {
      const jobId = `${draft}_load_${at}`;
      const load = {
        sourceUris: files
          .slice(at, at + FILES_PER_LOAD)
          .map((file) => `gs://${this.#archiveBucket}/${file}`),
        sourceFormat: 'NEWLINE_DELIMITED_JSON',
        destinationTable: this.#tables.reference(draft),
        createDisposition: 'CREATE_NEVER',
        writeDisposition: 'WRITE_APPEND',
        ...encryption,
      };
      await this.#jobs.start(jobId, { load });
      if (!(await this.#jobs.finished(jobId))) return false;
    }
    return true;
  }

  /** Returns true once the draft has no rows before the month. */
  async #trimDraft(draft: string, month: string): Promise<boolean> {
    const jobId = `${draft}_trim`;
    const statement = deleteBefore(this.#tables.reference(draft), month);
    await this.#jobs.start(jobId, this.#jobs.queryJob(statement));
    return (await this.#jobs.finished(jobId)) !== undefined;
  }

  /** Fails with a 404 if the job was never started. */
  async #hasSwapped(draft: string): Promise<boolean> {
    const jobId = swapJobOf(draft);
    const job = await this.#jobs.finished(jobId);
    if (job?.configuration?.query) {
      // `abandon` took the job id. This worker may have created the draft again since.
      await this.#tables.drop(draft);
      throw new FirnError('transient', `another run gave up ${jobId}`, 'the reload starts over');
    }
    return job !== undefined;
  }

  async #swap({ table, files, firstMonth, rows }: Rebuild, draft: string): Promise<boolean> {
    // Look for the swap first: once it is done, the draft is deleted and must not be loaded again.
    const swapped = await this.#hasSwapped(draft).catch(unlessStatus(404));
    if (swapped !== undefined) return swapped;
    if (!(await this.#loadDraft(table, draft, files))) return false;
    if (firstMonth && !(await this.#trimDraft(draft, firstMonth))) return false;
    ensureArchivedRows(table, await this.rowCount(draft), rows);
    const copy = {
      sourceTable: this.#tables.reference(draft),
      destinationTable: this.#tables.reference(table),
      createDisposition: 'CREATE_NEVER',
      writeDisposition: 'WRITE_TRUNCATE',
      ...(await this.#encryptionOf(draft)),
    };
    await this.#jobs.start(swapJobOf(draft), { copy });
    return (await this.#hasSwapped(draft).catch(unlessStatus(404))) ?? false;
  }

  async rebuild(rebuild: Rebuild): Promise<boolean> {
    const draft = draftOf(rebuild.table, rebuild.id);
    const done = await this.#swap(rebuild, draft);
    if (done) await this.#tables.drop(draft);
    return done;
  }

  async abandon(table: string, id: string): Promise<boolean> {
    const draft = draftOf(table, id);
    // A free query takes the job's id, so that no late worker can start the copy.
    await this.#jobs.start(swapJobOf(draft), this.#jobs.queryJob('SELECT 1'));
    const hasEnded = await this.#jobs.hasEnded(swapJobOf(draft));
    if (hasEnded) await this.#tables.drop(draft);
    return hasEnded;
  }

  async keyOf(table: string): Promise<string | undefined> {
    const { encryptionConfiguration } = await this.#tables.metadata(table);
    return keyIn(encryptionConfiguration);
  }

  async rowCount(table: string): Promise<number> {
    return Number((await this.#tables.metadata(table)).numRows ?? 0);
  }

  async ends(table: string): Promise<PartitionEnds> {
    const { rows } = await this.#jobs.query(highestOffsets(this.#tables.reference(table)));
    return Object.fromEntries(rows.map((row) => [row.kafka_partition, Number(row.highest) + 1]));
  }

  async countBefore(table: string, month: string): Promise<number> {
    const { rows } = await this.#jobs.query(countBefore(this.#tables.reference(table), month));
    return Number(rows[0]?.counted);
  }

  async deleteBefore(table: string, month: string): Promise<void> {
    await this.#jobs.run(this.#jobs.queryJob(deleteBefore(this.#tables.reference(table), month)));
  }

  async checksum(table: string, first?: string): Promise<{ rows: number; offsets: bigint }> {
    const statement = offsetChecksum(this.#tables.reference(table), first);
    const [row] = (await this.#jobs.query(statement)).rows;
    return {
      rows: Number(row?.counted),
      offsets: BigInt(String(row?.summed).replace(/\.0*$/, '')),
    };
  }

  async addColumns(table: string, columns: readonly HistoryColumn[]): Promise<void> {
    // Functions that share a backlog meet a new schema at the same moment.
    await pRetry(() => this.#tables.addColumns(table, columns), {
      retries: 2,
      shouldRetry: ({ error }) => isKind(error, 'refused'),
    });
  }

  async columns(table: string): Promise<Record<string, string>> {
    const { schema } = await this.#tables.metadata(table);
    return Object.fromEntries(fieldsOf(schema?.fields).map(({ name, type }) => [name, type]));
  }
}
