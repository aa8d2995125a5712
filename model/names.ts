import { createHash } from 'node:crypto';
import type { Config, SnowflakeConfig } from './config/schema.ts';
import { UsageError } from './errors.ts';

export const PIPELINE_KINDS = ['ga4', 'sync', 'history', 'snowplow'] as const;
export type PipelineKind = (typeof PIPELINE_KINDS)[number];

/** The part of a config that the names of a deployment follow from. */
export type Deployment = Pick<Config, 'name' | 'google' | 'snowflake'>;

/** A Snowflake object's database, schema and name. */
export type ObjectName = readonly [database: string, schema: string, name: string];

export const SNOWFLAKE_KINDS = ['ga4', 'sync', 'snowplow'] as const;

/** The kinds in a config that log in to Snowflake. */
export const snowflakeKinds = (
  config: Readonly<Record<PipelineKind, readonly unknown[]>>,
): PipelineKind[] => SNOWFLAKE_KINDS.filter((kind) => config[kind].length > 0);

export const FOUNDATION_STACK = 'foundation';

export const stackName = (kind: PipelineKind, group?: string): string =>
  group ? `${kind}-${group}` : kind;

export function googleNames({ name, google }: Deployment) {
  const prefix = `firn-${name}`;
  // Bucket names are global, and a project id would not always fit beside the rest.
  const projectHash = createHash('sha256').update(google.project).digest('hex').slice(0, 8);
  const bucket = (purpose: string) => `${prefix}-${projectHash}-${purpose}`;
  const accountHost = `${google.project.replace(/^(.+):(.+)$/, '$2.$1')}.iam.gserviceaccount.com`;
  const account = (purpose: PipelineKind | 'build' | 'wake' | 'ci' | 'transfer') => ({
    id: `${prefix}-${purpose}`,
    email: `${prefix}-${purpose}@${accountHost}`,
  });
  return {
    account,
    /** Bundles and resolved configs: written by Terraform, only read by the runtime. */
    deployBucket: bucket('deploy'),
    stateBucket: bucket('state'),
    stagingBucket: (location: string) => bucket(`stage-${location.toLowerCase()}`),
    archiveBucket: (pipeline: string) => bucket(`archive-${pipeline}`),
    customRole: (purpose: string) => `${prefix}-${purpose}`.replaceAll('-', '_'),
    stagingDataset: (location: string) =>
      `${prefix}-staging-${location.toLowerCase()}`.replaceAll('-', '_'),
    stagedTopic: `${prefix}-staged`,
    stagedSubscription: `${prefix}-staged`,
    stagedSubscriptionPath: `projects/${google.project}/subscriptions/${prefix}-staged`,
    wakeUpMetric: `${prefix}-wake-ups`,
    function: (kind: PipelineKind) => `${prefix}-${kind}`,
    functionUrl: (kind: PipelineKind) =>
      `https://${google.region}-${google.project}.cloudfunctions.net/${prefix}-${kind}`,
    worker: (pipeline: string) => `${prefix}-snowplow-${pipeline}`,
    schedulerJob: (kind: PipelineKind, pipeline: string) => `${prefix}-${kind}-${pipeline}`,
  };
}

export function snowflakeOf({ snowflake }: Deployment): SnowflakeConfig {
  if (!snowflake) throw new UsageError('snowflake is missing from the config; add it');
  return snowflake;
}

/** Undefined for a kind that logs in by workload identity. */
export function keyPairOf(deployment: Deployment, kind: PipelineKind): SnowflakeConfig['keyPair'] {
  const { keyPair } = snowflakeOf(deployment);
  return !keyPair?.kinds || keyPair.kinds.some((it) => it === kind) ? keyPair : undefined;
}

export const snowflakePrefix = ({ name }: Pick<Deployment, 'name'>): string =>
  `FIRN_${name.toUpperCase().replaceAll('-', '_')}`;

export const defaultIntegrations = (deployment: Pick<Deployment, 'name'>) => ({
  storage: `${snowflakePrefix(deployment)}_STORAGE`,
  notification: `${snowflakePrefix(deployment)}_NOTIFICATIONS`,
});

export function snowflakeNames(deployment: Deployment) {
  const { organization, account, database, schema, warehouse, integrations, ...named } =
    snowflakeOf(deployment);
  const prefix = snowflakePrefix(deployment);
  const landingSchema = `${prefix}_LANDING`;
  return {
    account: `${organization}-${account}`,
    database,
    schema,
    landingSchema,
    warehouse: warehouse ?? prefix,
    storageIntegration: (integrations ?? defaultIntegrations(deployment)).storage,
    notificationIntegration: (integrations ?? defaultIntegrations(deployment)).notification,
    role: (kind: PipelineKind) => named.role ?? `${prefix}_${kind.toUpperCase()}`,
    user: (kind: PipelineKind) => named.user ?? `${prefix}_${kind.toUpperCase()}`,
    readerRole: named.readerRole ?? `${prefix}_READER`,
    inSchema: (name: string): ObjectName => [database, schema, name],
    inLandingSchema: (name: string): ObjectName => [database, landingSchema, name],
  };
}

/** Snowplow alone streams, and so needs no integration, which only an account's administrator can make. */
export const needsStaging = ({ ga4, sync, snowplow }: Config): boolean =>
  ga4.length + sync.length > 0 || snowplow.length === 0;

/** The BigQuery locations that need a staging bucket. */
export const stagingLocations = ({ google, ga4, sync }: Config): string[] =>
  [
    ...new Set([google.location, ...[...ga4, ...sync].flatMap(({ location }) => location ?? [])]),
  ].sort();

export const configObject = (kind: PipelineKind, pipeline: string): string =>
  `config/${kind}/${pipeline}.json`;

/** Everything that one staged load, such as a GA4 property's, has to itself. */
export function stagedLoadNames(
  deployment: Deployment,
  kind: PipelineKind,
  pipeline: string,
  location: string,
) {
  const { inSchema, inLandingSchema } = snowflakeNames(deployment);
  const suffix = pipeline.toUpperCase();
  return {
    ledger: inSchema(`FIRN_LEDGER_${suffix}`),
    fence: inSchema(`FIRN_FENCE_${suffix}`),
    landing: inLandingSchema(`LANDING_${suffix}`),
    stage: inLandingSchema(`STAGE_${suffix}`),
    pipe: inLandingSchema(`PIPE_${suffix}`),
    stagingBucket: googleNames(deployment).stagingBucket(location),
    /** The last slash keeps property 12's stage from matching property 123's files. */
    stagingPrefix: `${kind}/${pipeline}/`,
    stateObject: `${kind}/${pipeline}.json`,
  };
}
export type StagedLoadNames = ReturnType<typeof stagedLoadNames>;
