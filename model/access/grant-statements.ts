import type { Config } from '../config/schema.ts';
import { sinkName } from '../kinds/ga4/export-types.ts';
import { ga4Names, ga4Properties, ga4ViewNames } from '../kinds/ga4/settings.ts';
import { snowplowNames, snowplows } from '../kinds/snowplow/settings.ts';
import { syncNames, syncs } from '../kinds/sync/settings.ts';
import {
  type ObjectName,
  type PipelineKind,
  type StagedLoadNames,
  snowflakeKinds,
  snowflakeNames,
} from '../names.ts';
import { quoteName } from '../quoting.ts';
import { OBJECT_PRIVILEGES, readerGrants, runtimeGrants, type SharedGrant } from './privileges.ts';

// The grants that Firn would make itself, as SQL for a team that makes them in its place.
// In the schema they go by name, since other teams' tables may be there too.

const grant = (privileges: readonly string[], on: string, role: string): string =>
  `GRANT ${privileges.join(', ')} ON ${on} TO ROLE ${quoteName(role)};`;

const onTable = (name: ObjectName): string => `TABLE ${quoteName(...name)}`;
const onView = (name: ObjectName): string => `VIEW ${quoteName(...name)}`;

/** The landing schema holds only Firn's objects, and a deploy may replace them. */
function landingGrants(config: Config, role: string): string[] {
  const { database, landingSchema } = snowflakeNames(config);
  const inLanding = `IN SCHEMA ${quoteName(database, landingSchema)}`;
  return [
    `-- In ${landingSchema}, future grants take the place of the database's, for every role.`,
    ...['ALL', 'FUTURE'].flatMap((which) => [
      grant(OBJECT_PRIVILEGES.landing, `${which} TABLES ${inLanding}`, role),
      grant(OBJECT_PRIVILEGES.stage, `${which} STAGES ${inLanding}`, role),
    ]),
    // Snowflake has no grant on all existing pipes.
    grant(OBJECT_PRIVILEGES.pipe, `FUTURE PIPES ${inLanding}`, role),
  ];
}

/** On what the foundation makes. */
export function sharedGrantsSql(config: Config): string[] {
  const { role, readerRole } = snowflakeNames(config);
  const toRole = (name: string) => (it: SharedGrant) =>
    grant(it.privileges, `${it.type} ${it.name}`, name);
  return [
    ...readerGrants(config).map(toRole(readerRole)),
    ...snowflakeKinds(config).flatMap((kind) => [
      ...runtimeGrants(config, kind).map(toRole(role(kind))),
      ...(kind === 'snowplow' ? [] : landingGrants(config, role(kind))),
    ]),
  ];
}

/** On the tables that a kind's stacks make. */
export function tableGrantsSql(config: Config, kind: PipelineKind): string[] {
  const { inSchema, readerRole, role } = snowflakeNames(config);
  const toRuntime = (privileges: readonly string[], table: ObjectName, retired: boolean) =>
    grant(retired ? ['SELECT'] : privileges, onTable(table), role(kind));
  const onLedger = ({ ledger, fence }: StagedLoadNames, retired: boolean) => [
    toRuntime(OBJECT_PRIVILEGES.ledger, ledger, retired),
    ...(retired ? [] : [toRuntime(OBJECT_PRIVILEGES.fence, fence, false)]),
  ];
  if (kind === 'sync') return syncs(config).flatMap((it) => onLedger(syncNames(it), it.retired));
  if (kind !== 'ga4') return [];
  return ga4Properties(config).flatMap((it) => [
    ...onLedger(ga4Names(it), it.retired),
    ...it.sinks
      .map((type) => inSchema(sinkName(it.property, type)))
      .flatMap((sink) => [
        toRuntime(OBJECT_PRIVILEGES.sink, sink, it.retired),
        grant(['SELECT'], onTable(sink), readerRole),
      ]),
  ]);
}

/** On the views and tables that the runtime makes when it first loads. */
export function readerGrantsSql(config: Config): string[] {
  const { readerRole } = snowflakeNames(config);
  const select = (on: string) => grant(['SELECT'], on, readerRole);
  const running = <T extends { retired: boolean }>(all: T[]) => all.filter((it) => !it.retired);
  return [
    ...running(ga4Properties(config)).flatMap((it) => ga4ViewNames(it).all.map(onView).map(select)),
    ...running(syncs(config)).map((it) => select(onTable(syncNames(it).sink))),
    ...running(snowplows(config)).flatMap((it) => [
      select(onTable(it.table)),
      select(onView(snowplowNames(it).deduplicated)),
      `-- Only after \`firn migrate --from\`: ${select(onView(snowplowNames(it).oldAndNew))}`,
    ]),
  ];
}

/** No stack grants anything outside the deployment's schema. */
export function otherSchemaGrantsSql(config: Config): string[] {
  const names = snowflakeNames(config);
  const role = names.role('snowplow');
  return snowplows(config).flatMap(({ table: [database, schema], retired }) =>
    retired || (database === names.database && schema === names.schema)
      ? []
      : [
          grant(['USAGE'], `DATABASE ${quoteName(database)}`, role),
          '-- For a table that exists, `firn migrate` prints the grants, and CREATE TABLE is not needed.',
          grant(['USAGE', 'CREATE TABLE'], `SCHEMA ${quoteName(database, schema)}`, role),
          grant(['USAGE'], `DATABASE ${quoteName(database)}`, names.readerRole),
          grant(['USAGE'], `SCHEMA ${quoteName(database, schema)}`, names.readerRole),
        ],
  );
}
