import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { BigQuery, type JobMetadata } from '@google-cloud/bigquery';
import { SECOND_MS } from '../../../model/time.ts';
import type { Clock } from '../../core/clock.ts';
import { FirnError } from '../../core/errors.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type { Row } from '../../ports/sql.ts';
import type { GoogleAccess } from './access.ts';
import { callGoogle, httpStatusOf, jobError } from './calls.ts';
import type { TableReference } from './google-sql.ts';

export type JobConfiguration = NonNullable<JobMetadata['configuration']>;

export const bigQueryClient = ({ project, client, endpoint }: GoogleAccess): BigQuery =>
  new BigQuery({
    projectId: project,
    authClient: client,
    apiEndpoint: endpoint('bigquery'),
    autoRetry: false,
  });

/** The SDK reports a job that was created and failed at once as a failure to create it. */
const jobExists = (error: unknown): boolean =>
  httpStatusOf(error) === 409 ||
  (error instanceof Error && 'response' in error && 'jobReference' in Object(error.response));

export const bytesBilledBy = (job: JobMetadata): number =>
  Number(job.statistics?.query?.totalBytesBilled ?? 0);

/** Undefined unless the job is an EXPORT DATA. Google's JSON may leave out a count of zero. */
export function rowsExportedBy(job: JobMetadata): number | undefined {
  const counted = job.statistics?.query?.exportDataStatistics;
  return counted && Number(counted.rowCount ?? 0);
}

export const exportUri = (stagingUri: string, folder: string): string =>
  `${stagingUri}${folder}/part-*.parquet`;

export const extractJob = (sourceTable: TableReference, uri: string): JobConfiguration => ({
  extract: {
    sourceTable,
    destinationUris: [uri],
    destinationFormat: 'PARQUET',
    compression: 'SNAPPY',
  },
});

export interface JobSettings {
  readonly location: string;
  /** Every job gets these labels, so that the bill can be split by pipeline. */
  readonly labels: Readonly<Record<string, string>>;
  readonly maxBytesBilled?: number | undefined;
}

/** The dataset that a staged load reads, and where its exports go. */
export interface SourceSettings extends JobSettings {
  readonly project: string;
  readonly dataset: string;
  /** Has the form `gs://bucket/prefix/`. */
  readonly stagingUri: string;
  readonly clock: Clock;
}

/** Runs jobs in one location, at most once for an id. */
export class BigQueryJobs {
  readonly #client: BigQuery;
  readonly #retryPolicy: RetryPolicy;
  readonly #settings: JobSettings;

  constructor(access: GoogleAccess, settings: JobSettings) {
    this.#client = bigQueryClient(access);
    this.#retryPolicy = access.retryPolicy;
    this.#settings = settings;
  }

  /** The configuration of a query job, always with the cap on bytes billed. */
  queryJob(query: string, options: JobConfiguration['query'] = {}): JobConfiguration {
    const maximumBytesBilled = this.#settings.maxBytesBilled?.toString();
    return { query: { query, useLegacySql: false, maximumBytesBilled, ...options } };
  }

  async dryRun(configuration: JobConfiguration): Promise<NonNullable<JobMetadata['statistics']>> {
    const { location } = this.#settings;
    const [, job] = await callGoogle('dry-running the query', this.#retryPolicy, () =>
      this.#client.createJob({ location, configuration: { ...configuration, dryRun: true } }),
    );
    return job.statistics ?? {};
  }

  /** Does nothing if a job has the id already. */
  async start(jobId: string, configuration: JobConfiguration): Promise<void> {
    await callGoogle(`starting BigQuery job ${jobId}`, this.#retryPolicy, () =>
      this.#client
        .createJob({
          jobId,
          location: this.#settings.location,
          configuration: { ...configuration, labels: this.#settings.labels },
        })
        .catch((error: unknown) => {
          if (!jobExists(error)) throw error;
        }),
    );
  }

  /** The job if it has succeeded, and undefined while it runs. */
  async finished(jobId: string): Promise<JobMetadata | undefined> {
    const job = await this.#metadata(jobId);
    if (job.status?.errorResult) throw jobError(jobId, job.status.errorResult);
    return job.status?.state === 'DONE' ? job : undefined;
  }

  /** Whether the job has succeeded or failed. */
  async hasEnded(jobId: string): Promise<boolean> {
    return (await this.#metadata(jobId)).status?.state === 'DONE';
  }

  /** Runs a short query to its end, and returns its few rows. */
  async query(query: string): Promise<{ rows: Row[]; bytesBilled: number }> {
    const { jobId, job } = await this.run(this.queryJob(query));
    return { rows: await this.rowsOf(jobId), bytesBilled: bytesBilledBy(job) };
  }

  /** Reads the result of a query job that has succeeded. */
  async rowsOf(jobId: string): Promise<Row[]> {
    const [rows] = await this.#callJob(jobId, (job) => job.getQueryResults());
    return rows;
  }

  /** Runs a job to its end under a random id, so a restarted worker cannot find it again. */
  async run(configuration: JobConfiguration): Promise<{ jobId: string; job: JobMetadata }> {
    const jobId = `firn_${randomUUID()}`;
    const deadline = Date.now() + this.#retryPolicy.statementMs;
    await this.start(jobId, configuration);
    while (Date.now() < deadline) {
      const job = await this.finished(jobId);
      if (job) return { jobId, job };
      await setTimeout(SECOND_MS);
    }
    const remedy = 'Firn tries again; look in the BigQuery console for what the job waits on';
    throw new FirnError('unavailable', `BigQuery job ${jobId} has not finished`, remedy);
  }

  async #metadata(jobId: string): Promise<JobMetadata> {
    const [job]: [JobMetadata, unknown] = await this.#callJob(jobId, (job) => job.getMetadata());
    return job;
  }

  #callJob<T>(
    jobId: string,
    request: (job: ReturnType<BigQuery['job']>) => Promise<T>,
  ): Promise<T> {
    return callGoogle(`reading BigQuery job ${jobId}`, this.#retryPolicy, () =>
      request(this.#client.job(jobId, { location: this.#settings.location })),
    );
  }
}
