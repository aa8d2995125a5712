import {
  CHECK_SECONDS,
  DAYS_A_MONTH,
  timesAMonth,
  type Usage,
  type Volume,
} from '../../cost/usage.ts';
import { bucketLocationFor } from '../../locations.ts';
import type { LockEntry } from '../../lock/entry.ts';
import type { Kind } from '../kind.ts';
import { declaredColumns } from './columns.ts';
import { type HistoryTopic, historySchema } from './config.ts';
import { historyRetentions } from './retention.ts';
import { historyProblems, historyWarnings } from './rules.ts';
import { activeTopics, type History, histories, historyNames, TRANSFER_API } from './settings.ts';

const CONSUMER_ROWS_A_SECOND = 15_000;

function* historyEntries(settings: History): Generator<LockEntry> {
  const { name, dataset, location, deployment } = settings;
  const names = historyNames(settings);
  const resource = (address: string, importId: string) => ({ stack: 'history', address, importId });
  const path = `projects/${deployment.google.project}/datasets/${dataset}`;
  yield {
    owner: name,
    what: `dataset ${dataset} in ${location}`,
    resource: resource(`google_bigquery_dataset.${names.datasetId}`, path),
  };
  yield {
    owner: name,
    what: `bucket ${names.archiveBucket} for ${location}`,
    resource: resource(`google_storage_bucket.${names.archiveId}`, names.archiveBucket),
  };
  for (const entry of settings.topics) {
    const { topic, table, columnsFromSchema } = entry;
    const owner = `${name}/${table}`;
    yield {
      owner,
      what: `table ${dataset}.${table}`,
      resource: resource(
        `google_bigquery_table.${names.tableId(table)}`,
        `${path}/tables/${table}`,
      ),
    };
    // No resource, so that forgetting the table takes its transfer down.
    yield {
      owner: `${owner}/the transfer`,
      what: `the transfer from ${names.transferPath(table)} to ${dataset}.${table} in ${location} (a new one would append all history again)`,
    };
    yield {
      owner: `${owner}/the topic`,
      what: `the topic ${topic} as the source of ${dataset}.${table}`,
    };
    // Without the setting Terraform would drop them.
    if (columnsFromSchema) {
      yield {
        owner: `${owner}/the columns from schemas`,
        what: `the columns that columnsFromSchema has added to ${dataset}.${table}`,
      };
    }
    for (const column of declaredColumns(entry)) {
      yield {
        owner: `${owner}/${column.name}`,
        what: `column ${dataset}.${table}.${column.name} ${column.type}`,
      };
    }
  }
}

/** A listing of the columns from schemas is billed as a write, and so is the check of the hash key. */
const writesOf = ({ columnsFromSchema = false, hashFields = [] }: HistoryTopic): number =>
  2 + Number(columnsFromSchema) + Number(hashFields.length > 0);

function historyUsage(settings: History, { rows, bytes }: Volume): Usage {
  const wakeUps = timesAMonth(settings.interval);
  return {
    functionSeconds: wakeUps * CHECK_SECONDS + (DAYS_A_MONTH * rows) / CONSUMER_ROWS_A_SECOND,
    bucketReads: 2 * wakeUps,
    bucketWrites: wakeUps * activeTopics(settings).reduce((sum, it) => sum + writesOf(it), 2),
    bucketBytes: DAYS_A_MONTH * bytes,
    bigQueryBytes: DAYS_A_MONTH * bytes,
    schedulerJobs: Number(settings.schedule !== 'external'),
  };
}

export const historyKind: Kind<History, typeof historySchema> = {
  schema: historySchema,
  runsAs: 'function',
  apis: [TRANSFER_API],
  deployerRoles: ['bigquery.admin', 'iam.roleAdmin'],
  nameInResource: /^(?:history[-_]|archive_)([^_]+)/,
  pipelines: histories,
  nameOf: ({ name }) => name,
  lockEntries: historyEntries,
  usage: historyUsage,
  problems: historyProblems,
  warnings: historyWarnings,
  retentions: historyRetentions,
  hashes: ({ topics }) => topics.some(({ hashFields = [] }) => hashFields.length > 0),
  notErased: ({ name }) => [`the history archive and tables of ${name}`],
  keyUses: ({ name, dataset, location }) => [
    { what: `the archive of ${name}`, location: bucketLocationFor(location), service: 'storage' },
    { what: `the dataset ${dataset}`, location, service: 'bigquery' },
  ],
  ownDataset: ({ dataset }) => dataset,
  localTables: ({ dataset, topics }) =>
    topics.map(({ table }) => ({ schema: dataset, table: [dataset, table] })),
};
