import {
  type Deployment,
  type ObjectName,
  type StagedLoadNames,
  snowflakeNames,
} from '../names.ts';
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
  /** The object's name, quoted for SQL. */
  readonly name: string;
}

export const usageGrant = (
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
  return [
    usageGrant('database', 'DATABASE', database),
    usageGrant('schema', 'SCHEMA', database, schema),
  ];
}

/** `subject` is the Google service account's numeric id. */
export const trustGoogleAccount = (user: string, subject: string): string =>
  `ALTER USER ${quoteName(user)} SET WORKLOAD_IDENTITY = (TYPE = GCP SUBJECT = '${subject}')`;

/** The statements with which another team makes a pipeline's grants in Firn's place. */
export interface PipelineGrants {
  /** On the tables that its stack makes. */
  readonly afterDeploy?: readonly string[];
  /** On the views and tables that its runtime makes. */
  readonly afterFirstLoad: readonly string[];
  /** No stack grants anything outside the deployment's schema, so these are always asked for. */
  readonly inOtherSchema?: readonly string[];
}

export const grantSql = (privileges: readonly string[], on: string, role: string): string =>
  `GRANT ${privileges.join(', ')} ON ${on} TO ROLE ${quoteName(role)};`;

export const selectGrantSql = (type: 'TABLE' | 'VIEW', name: ObjectName, role: string): string =>
  grantSql(['SELECT'], `${type} ${quoteName(...name)}`, role);

/** A retired pipeline's role only reads. */
export const tableGrantSql = (
  use: keyof typeof OBJECT_PRIVILEGES,
  table: ObjectName,
  role: string,
  retired: boolean,
): string =>
  grantSql(retired ? ['SELECT'] : OBJECT_PRIVILEGES[use], `TABLE ${quoteName(...table)}`, role);

export const ledgerGrantsSql = (names: StagedLoadNames, role: string, retired: boolean) => [
  tableGrantSql('ledger', names.ledger, role, retired),
  ...(retired ? [] : [tableGrantSql('fence', names.fence, role, false)]),
];
