import { z } from 'zod';
import { routeProblems } from '../alerts/routes.ts';
import { keyProblems } from '../keys/uses.ts';
import { KINDS, PIPELINE_KINDS, SNOWFLAKE_KINDS } from '../kinds/index.ts';
import { loginProblems, rawLoginSchema } from './kafka.ts';
import { type ConfigProblem, lenient, lenientList, type RawConfig, repeats } from './problems.ts';
import { configSchema } from './schema.ts';
import { warehouseProblems } from './warehouse-rules.ts';

const snowflakeSchema = lenient(
  z.object({
    existing: lenientList(z.string()),
    host: lenient(z.string()),
    warehouse: lenient(z.unknown()),
    integrations: lenient(z.unknown()),
    role: lenient(z.unknown()),
    user: lenient(z.unknown()),
    keyPair: lenient(z.object({ kinds: lenient(z.array(z.unknown())) })),
  }),
);
type Snowflake = NonNullable<z.output<typeof snowflakeSchema>>;

/** The keys that several kinds have. */
const entriesSchema = lenientList(
  z.object({
    name: lenient(z.string().toLowerCase()),
    kafka: lenient(rawLoginSchema),
  }),
);

/** A key that an entry's kind lacks is reported as unknown, and no rule judges it. */
const entriesWith = (key: string, data: RawConfig) =>
  PIPELINE_KINDS.filter((kind) => key in KINDS[kind].schema.shape).flatMap((kind) =>
    entriesSchema.parse(data[kind]).map((entry, at) => ({ ...entry, path: [kind, at] })),
  );

function* entryProblems(data: RawConfig): Generator<ConfigProblem> {
  for (const { kafka, path } of entriesWith('kafka', data)) {
    for (const problem of loginProblems(kafka ?? {}))
      yield { ...problem, path: [...path, 'kafka', ...problem.path] };
  }
  const entries = entriesWith('name', data);
  const names = entries.map(({ name }) => name);
  yield* repeats(names, (at) => [...(entries[at]?.path ?? []), 'name']);
}

/** Each kind runs as a Google account of its own, and makes its role and user in a stack of its own. */
function* sharedLoginProblems(snowflake: Snowflake, kinds: string[]): Generator<ConfigProblem> {
  if (kinds.length < 2) return;
  const { keyPair } = snowflake;
  const allUseKey = keyPair && kinds.every((kind) => keyPair.kinds?.includes(kind) ?? true);
  for (const key of ['role', 'user'] as const) {
    const shareable = snowflake.existing.includes(key) && (key === 'role' || allUseKey);
    if (snowflake[key] === undefined || shareable) continue;
    const needs = key === 'role' ? 'an existing role' : 'an existing user with a keyPair';
    const message = `would serve ${kinds.join(' and ')}, as only ${needs} can; remove the line, and each gets its own`;
    yield { path: ['snowflake', key], message };
  }
}

function* snowflakeProblems(snowflake: Snowflake): Generator<ConfigProblem> {
  const path = ['snowflake', 'existing'];
  if (snowflake.existing.includes('schema') && !snowflake.existing.includes('database')) {
    yield { path, message: 'has a schema in a database that is yet to be made; add database' };
  }
  if (snowflake.existing.includes('grants') && !snowflake.existing.includes('role')) {
    yield { path, message: 'has grants to a role that is yet to be made; add role' };
  }
  if (snowflake.existing.includes('warehouse') && snowflake.warehouse === undefined) {
    yield { path, message: 'has a warehouse with no name; set snowflake.warehouse' };
  }
  if (snowflake.integrations !== undefined && !snowflake.existing.includes('integrations')) {
    const message = 'describes existing integrations; add integrations to snowflake.existing';
    yield { path: ['snowflake', 'integrations'], message };
  } else if (snowflake.integrations === undefined && snowflake.existing.includes('integrations')) {
    const message =
      'is missing; `firn grants` prints the SQL that gives its names and service accounts';
    yield { path: ['snowflake', 'integrations'], message };
  }
}

function* privateLinkProblems({ host }: Snowflake, data: RawConfig): Generator<ConfigProblem> {
  const google = lenient(z.object({ vpcConnector: lenient(z.unknown()) })).parse(data.google);
  if (!host?.toLowerCase().includes('.privatelink.') || google?.vpcConnector !== undefined) return;
  const message =
    'is reached only from your network, and the runtime is outside it; set google.vpcConnector';
  yield { path: ['snowflake', 'host'], message };
}

function* rawProblems(data: RawConfig): Generator<ConfigProblem> {
  for (const kind of PIPELINE_KINDS) yield* KINDS[kind].problems?.(data) ?? [];
  yield* entryProblems(data);
  yield* warehouseProblems(data);
  const snowflake = snowflakeSchema.parse(data.snowflake);
  const kinds = SNOWFLAKE_KINDS.filter((kind) => entriesSchema.parse(data[kind]).length > 0);
  if (snowflake) {
    yield* sharedLoginProblems(snowflake, kinds);
    yield* snowflakeProblems(snowflake);
    if (kinds.length > 0) yield* privateLinkProblems(snowflake, data);
  } else if (kinds.length > 0 && data.snowflake === undefined) {
    const message = 'is missing; add it with organization, account, database and schema';
    yield { path: ['snowflake'], message };
  }
}

/** These follow from all pipelines with their defaults, and so wait until the rest is right. */
function settledProblems(data: RawConfig): ConfigProblem[] {
  const config = configSchema.safeParse(data).data;
  return config ? [...keyProblems(config), ...routeProblems(config)] : [];
}

/** The rules that span several keys. */
export function crossKeyProblems(data: RawConfig): ConfigProblem[] {
  const problems = [...rawProblems(data)];
  return problems.length > 0 ? problems : settledProblems(data);
}
