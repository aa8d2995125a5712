import { z } from 'zod';
import type { Config } from '../config/schema.ts';
import { sinkName } from '../kinds/ga4/export-types.ts';
import { type Ga4Property, ga4Names, ga4Properties } from '../kinds/ga4/settings.ts';
import { type History, histories, historyNames } from '../kinds/history/settings.ts';
import { type Snowplow, snowplowNames, snowplows } from '../kinds/snowplow/settings.ts';
import { type Sync, syncNames, syncs } from '../kinds/sync/settings.ts';
import {
  FOUNDATION_STACK,
  googleNames,
  type ObjectName,
  snowflakeNames,
  stackName,
} from '../names.ts';
import { quoteName } from '../quoting.ts';

/** Something that holds data, or says where data is. The lock file is a list of these. */
export const lockEntrySchema = z.strictObject({
  /** What `firn forget` calls it. */
  owner: z.string(),
  /** In the user's terms; a change here means that the thing would be replaced. */
  what: z.string(),
  /** Absent for a setting, which no one resource stands for. */
  resource: z
    .strictObject({ stack: z.string(), address: z.string(), importId: z.string() })
    .optional(),
});
export type LockEntry = z.output<typeof lockEntrySchema>;

/** The `terraform_data` in each stack whose instances are named after its holdings, by their `what`. */
export const DATA_GUARD = 'holds_data';
export const stackGuardKey = (stack: string): string => `stack ${stack}`;

/** A table's Terraform id is its name, so no rearranging of constructs can drop one. */
export const tableLogicalId = (table: ObjectName): string => table[2].toLowerCase();

const table = (owner: string, stack: string, name: ObjectName): LockEntry => ({
  owner,
  what: `table ${name.join('.')}`,
  resource: { stack, address: `snowflake_table.${tableLogicalId(name)}`, importId: name.join('|') },
});

const inFoundation = (
  owner: string,
  what: string,
  address: string,
  importId: string,
): LockEntry => ({
  owner,
  what,
  resource: { stack: FOUNDATION_STACK, address, importId },
});

function* snowflakeEntries(config: Config): Generator<LockEntry> {
  if (!config.snowflake) return;
  const { existing } = config.snowflake;
  const { account, database, schema, landingSchema } = snowflakeNames(config);
  yield { owner: 'account', what: `Snowflake account ${account}` };
  if (!existing.includes('database')) {
    const what = `database ${database}`;
    yield inFoundation('database', what, 'snowflake_database.database', quoteName(database));
  }
  if (!existing.includes('schema')) {
    const what = `schema ${database}.${schema}`;
    yield inFoundation('schema', what, 'snowflake_schema.schema', quoteName(database, schema));
  }
  yield inFoundation(
    'schema',
    `schema ${database}.${landingSchema}`,
    'snowflake_schema.landing',
    quoteName(database, landingSchema),
  );
}

function* ga4Entries(settings: Ga4Property): Generator<LockEntry> {
  const { deployment, property, sinks } = settings;
  const stack = stackName('ga4', settings.stack);
  const { ledger, fence } = ga4Names(settings);
  yield table(property, stack, ledger);
  yield table(property, stack, fence);
  for (const type of sinks) {
    const sink = snowflakeNames(deployment).inSchema(sinkName(property, type));
    yield table(`${property}/${type}`, stack, sink);
  }
}

/** Its table is the runtime's, so no deploy can drop it. Without the ledger it could not be synced again. */
function syncEntries(settings: Sync): LockEntry[] {
  const { ledger, fence } = syncNames(settings);
  return [ledger, fence].map((name) => table(settings.name, 'sync', name));
}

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
  for (const { topic, table, columns } of settings.topics) {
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
    for (const column of columns) {
      yield {
        owner: `${owner}/${column.name}`,
        what: `column ${dataset}.${table}.${column.name} ${column.type}`,
      };
    }
  }
}

/** Its table is the runtime's, so no deploy can drop it. */
function* snowplowEntries(settings: Snowplow): Generator<LockEntry> {
  const { name, pubsub, deployment } = settings;
  const { archiveBucket, archiveId } = snowplowNames(settings);
  yield {
    owner: name,
    what: `bucket ${archiveBucket} in ${deployment.google.region}`,
    resource: {
      stack: 'snowplow',
      address: `google_storage_bucket.${archiveId}`,
      importId: archiveBucket,
    },
  };
  // No resource: one that was left behind would fill up, and be billed, for good.
  if (pubsub)
    yield { owner: `${name}/subscription`, what: `${name}'s subscription to ${pubsub.topic}` };
}

export function lockEntriesOf(config: Config): LockEntry[] {
  const { stateBucket } = googleNames(config);
  const { project, region } = config.google;
  return [
    { owner: 'name', what: `deployment name ${config.name}` },
    {
      owner: 'backend',
      what: `Terraform state in ${config.backend ? `gs://${config.backend.bucket}` : 'local files'}`,
    },
    inFoundation(
      'state',
      `bucket ${stateBucket} of ${project} in ${region}`,
      'google_storage_bucket.state',
      stateBucket,
    ),
    ...snowflakeEntries(config),
    ...ga4Properties(config).flatMap((property) => [...ga4Entries(property)]),
    ...syncs(config).flatMap(syncEntries),
    ...histories(config).flatMap((history) => [...historyEntries(history)]),
    ...snowplows(config).flatMap((snowplow) => [...snowplowEntries(snowplow)]),
  ];
}
