import { type Deployment, type PipelineKind, snowflakeNames } from '../names.ts';
import { quoteName } from '../quoting.ts';

export const SHARED_GRANT_IDS = [
  'warehouse',
  'database',
  'integration',
  'schema',
  'landing',
] as const;

/** The runtime's, on a running pipeline's own objects. */
export const OBJECT_PRIVILEGES = {
  sink: ['SELECT', 'INSERT', 'DELETE'],
  ledger: ['SELECT', 'INSERT'],
  fence: ['SELECT', 'UPDATE'],
  landing: ['SELECT', 'INSERT', 'DELETE'],
  stage: ['USAGE'],
  pipe: ['MONITOR'],
} as const;

/** A grant on something that all pipelines share. Terraform makes it, or `firn grants` prints it. */
export interface SharedGrant {
  readonly id: (typeof SHARED_GRANT_IDS)[number];
  readonly privileges: readonly string[];
  readonly type: 'WAREHOUSE' | 'DATABASE' | 'INTEGRATION' | 'SCHEMA';
  /** Quoted. */
  readonly name: string;
}

const usage = (
  id: SharedGrant['id'],
  type: SharedGrant['type'],
  ...name: string[]
): SharedGrant => ({
  id,
  privileges: ['USAGE'],
  type,
  name: quoteName(...name),
});

export function readerGrants(deployment: Deployment): SharedGrant[] {
  const { database, schema } = snowflakeNames(deployment);
  return [usage('database', 'DATABASE', database), usage('schema', 'SCHEMA', database, schema)];
}

export function runtimeGrants(deployment: Deployment, kind: PipelineKind): SharedGrant[] {
  const { warehouse, database, schema, landingSchema, storageIntegration } =
    snowflakeNames(deployment);
  const inSchema = (id: SharedGrant['id'], name: string, ...made: string[]): SharedGrant => ({
    ...usage(id, 'SCHEMA', database, name),
    privileges: ['USAGE', ...made.map((type) => `CREATE ${type}`)],
  });
  const inDatabase = usage('database', 'DATABASE', database);
  // Streaming and DDL need no warehouse, so a loader can never wake one.
  if (kind === 'snowplow') return [inDatabase, inSchema('schema', schema, 'TABLE', 'VIEW')];
  const common = [usage('warehouse', 'WAREHOUSE', warehouse), inDatabase];
  const integration = usage('integration', 'INTEGRATION', storageIntegration);
  if (kind === 'sync') {
    return [
      ...common,
      integration,
      inSchema('schema', schema, 'TABLE'),
      inSchema('landing', landingSchema),
    ];
  }
  // `firn doctor` makes its scratch objects in the landing schema.
  return [
    ...common,
    integration,
    inSchema('schema', schema, 'VIEW'),
    inSchema('landing', landingSchema, 'TABLE', 'VIEW'),
  ];
}

/** `subject` is the Google service account's numeric id. */
export const trustGoogleAccount = (user: string, subject: string): string =>
  `ALTER USER ${quoteName(user)} SET WORKLOAD_IDENTITY = (TYPE = GCP SUBJECT = '${subject}')`;
