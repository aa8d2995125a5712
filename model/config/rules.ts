import { z } from 'zod';
import { DEFAULT_EXPORTS } from '../kinds/ga4/export-types.ts';
import { STANDARD_COLUMNS } from '../kinds/history/config.ts';
import { DEFAULT_TABLE, tableReference } from '../kinds/snowplow/config.ts';
import { snowflakeKinds } from '../names.ts';
import { date, flag, propertyId, requestId, snowflakeName } from './values.ts';

export interface ConfigProblem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
  /** Set where the key is at fault, so that its value, perhaps a secret, is not printed. */
  readonly aboutKey?: true;
}

const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const lenientList = <T extends z.ZodType>(item: T) => z.array(lenient(item)).catch([]);

const partialKafka = lenient(
  z.object({
    sasl: lenient(z.unknown()),
    secret: lenient(z.unknown()),
    brokers: lenientList(z.string()),
    topic: lenient(z.string()),
  }),
);

/** Reads whatever is well-formed, so that these problems are reported beside the schema's. */
const partialConfig = z.object({
  snowflake: lenient(
    z.object({
      database: lenient(snowflakeName),
      schema: lenient(snowflakeName),
      existing: lenientList(z.string()),
      warehouse: lenient(z.unknown()),
      integrations: lenient(z.unknown()),
      role: lenient(z.unknown()),
      user: lenient(z.unknown()),
      keyPair: lenient(z.object({ kinds: lenient(z.array(z.unknown())) })),
    }),
  ),
  ga4: lenientList(
    z.object({
      property: lenient(propertyId),
      exports: lenientList(z.string()),
      retiredExports: lenientList(z.string()),
      reloads: lenientList(
        z.object({
          id: lenient(requestId),
          type: lenient(z.string()),
          from: lenient(date),
          to: lenient(date),
        }),
      ),
    }),
  ),
  sync: lenientList(
    z.object({
      name: lenient(z.string()),
      fields: lenientList(z.string()),
      flatten: lenient(z.boolean()),
    }),
  ),
  history: lenientList(
    z.object({
      name: lenient(z.string()),
      dataset: lenient(z.string()),
      kafka: partialKafka,
      topics: lenientList(
        z.object({
          table: lenient(z.string()),
          columns: lenientList(z.object({ name: z.string() })),
        }),
      ),
    }),
  ),
  snowplow: lenientList(
    z.object({
      name: lenient(z.string()),
      kafka: partialKafka,
      pubsub: lenient(z.object({ topic: lenient(z.string()) })),
      retired: lenient(flag),
      table: lenient(tableReference.prefault(DEFAULT_TABLE)),
    }),
  ),
});
type PartialConfig = z.output<typeof partialConfig>;

/** The positions of values that stand earlier in the list too. */
function repeats(values: readonly (string | undefined)[]): number[] {
  return values.flatMap((value, at) =>
    value !== undefined && values.indexOf(value) < at ? [at] : [],
  );
}

function* ga4Problems({ ga4 }: PartialConfig): Generator<ConfigProblem> {
  for (const at of repeats(ga4.map((entry) => entry?.property))) {
    yield { path: ['ga4', at, 'property'], message: 'is listed twice; keep one entry for it' };
  }
  for (const [index, entry] of ga4.entries()) {
    if (!entry) continue;
    for (const at of repeats(entry.exports)) {
      yield { path: ['ga4', index, 'exports', at], message: 'is listed twice; remove one' };
    }
    for (const at of repeats(entry.reloads.map((reload) => reload?.id))) {
      yield { path: ['ga4', index, 'reloads', at, 'id'], message: 'is used twice; choose another' };
    }
    const loaded = [
      ...(entry.exports.length > 0 ? entry.exports : DEFAULT_EXPORTS),
      ...entry.retiredExports,
    ];
    for (const [at, reload] of entry.reloads.entries()) {
      if (reload?.type && !loaded.includes(reload.type)) {
        yield {
          path: ['ga4', index, 'reloads', at, 'type'],
          message: "is not among the property's exports; add it there",
        };
      }
      if (!reload?.from || !reload.to || reload.from <= reload.to) continue;
      yield { path: ['ga4', index, 'reloads', at, 'from'], message: 'is after its to; swap them' };
    }
    for (const [at, type] of entry.retiredExports.entries()) {
      if (!entry.exports.includes(type)) continue;
      const message = 'is in exports too; keep it in one of the two lists';
      yield { path: ['ga4', index, 'retiredExports', at], message };
    }
  }
}

/** The tables and views that the other kinds make. */
const TAKEN_TABLE =
  /^(?:FIRN_\w*|(?:ANALYTICS(?:_INTRADAY|_FRESH)?|(?:PSEUDONYMOUS_)?USERS|EVENTS)_(\d+)(?:__VIEW)?)$/i;

function isOwnTable(name: string | undefined, { ga4 }: PartialConfig): boolean {
  const taken = TAKEN_TABLE.exec(name ?? '');
  return taken !== null && (!taken[1] || ga4.some((it) => it?.property === taken[1]));
}

const OWN_TABLE = "is the name of one of Firn's own tables; choose another";

function* syncProblems(config: PartialConfig): Generator<ConfigProblem> {
  for (const [index, entry] of config.sync.entries()) {
    if (isOwnTable(entry?.name, config))
      yield { path: ['sync', index, 'name'], message: OWN_TABLE };
    for (const [at, field] of entry?.flatten === false ? entry.fields.entries() : []) {
      if (!field?.includes('.')) continue;
      const message =
        'is part of a record, which flatten: false keeps whole; name the record, or flatten';
      yield { path: ['sync', index, 'fields', at], message };
    }
  }
}

function* nameProblems(config: PartialConfig): Generator<ConfigProblem> {
  const named = (['sync', 'history', 'snowplow'] as const).flatMap((kind) =>
    config[kind].map((entry, at) => ({
      name: entry?.name?.toLowerCase(),
      path: [kind, at, 'name'],
    })),
  );
  for (const at of repeats(named.map(({ name }) => name))) {
    yield { path: named[at]?.path ?? [], message: 'is used twice; choose another' };
  }
}

/** Each kind runs as a Google account of its own, and makes its role and user in a stack of its own. */
function* sharedLoginProblems(config: PartialConfig): Generator<ConfigProblem> {
  const { snowflake } = config;
  const kinds = snowflakeKinds(config);
  if (!snowflake || kinds.length < 2) return;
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

function* historyProblems({ history }: PartialConfig): Generator<ConfigProblem> {
  const message = 'is used twice; choose another';
  for (const at of repeats(history.map((entry) => entry?.dataset))) {
    yield { path: ['history', at, 'dataset'], message };
  }
  for (const [index, entry] of history.entries()) {
    if (!entry) continue;
    const topics = ['history', index, 'topics'];
    for (const at of repeats(entry.topics.map((topic) => topic?.table?.toLowerCase()))) {
      yield { path: [...topics, at, 'table'], message };
    }
    const standard = Object.keys(STANDARD_COLUMNS);
    for (const [place, topic] of entry.topics.entries()) {
      const names = topic?.columns.map((column) => column?.name.toLowerCase()) ?? [];
      for (const at of repeats([...standard, ...names])) {
        const message = 'is a column of the table already; choose another name';
        yield { path: [...topics, place, 'columns', at - standard.length, 'name'], message };
      }
    }
  }
}

function* kafkaProblems(config: PartialConfig): Generator<ConfigProblem> {
  for (const kind of ['history', 'snowplow'] as const) {
    for (const [index, entry] of config[kind].entries()) {
      if (entry?.kafka?.sasl === undefined || entry.kafka.secret !== undefined) continue;
      const message = 'is missing; name the secret that holds the username and password';
      yield { path: [kind, index, 'kafka', 'secret'], message };
    }
  }
}

type PartialSnowplow = NonNullable<PartialConfig['snowplow'][number]>;

function readsAlike(a: PartialSnowplow, b: PartialSnowplow): boolean {
  if (a.retired === true || b.retired === true) return false;
  if (a.pubsub?.topic !== undefined) return a.pubsub.topic === b.pubsub?.topic;
  const sharesBroker = a.kafka?.brokers.some((broker) => b.kafka?.brokers.includes(broker));
  return Boolean(sharesBroker) && a.kafka?.topic === b.kafka?.topic;
}

function* snowplowProblems(config: PartialConfig): Generator<ConfigProblem> {
  for (const [index, entry] of config.snowplow.entries()) {
    if (!entry) continue;
    const at = (key: string) => ['snowplow', index, key];
    if (!entry.kafka && !entry.pubsub) {
      yield {
        path: at('pubsub'),
        message: 'is missing; add it with a topic, or kafka with brokers and a topic',
      };
    } else if (entry.kafka && entry.pubsub) {
      yield {
        path: at('kafka'),
        message: 'stands beside pubsub; keep one of the two',
        aboutKey: true,
      };
    }
    const name = entry.table?.at(-1);
    if (name === undefined) continue;
    const earlier = config.snowplow
      .slice(0, index)
      .filter((other) => other?.table?.at(-1) === name);
    const inFull = (table: readonly string[] = []) =>
      [table.at(-3) ?? config.snowflake?.database, table.at(-2) ?? config.snowflake?.schema].join();
    const sharesTable = (other: typeof entry | undefined) =>
      inFull(other?.table) === inFull(entry.table);
    const made = [
      ...(inFull(entry.table) === inFull() ? [name] : []),
      `${name}_DEDUPLICATED`,
      `${name}_ALL`,
    ];
    const synced = made.find((table) =>
      config.sync.some((it) => it?.name?.toUpperCase() === table),
    );
    if (isOwnTable(name, config)) {
      yield { path: at('table'), message: OWN_TABLE };
    } else if (synced) {
      yield { path: at('name'), message: `loads ${synced}, as a sync does; give it another table` };
    } else if (!earlier.every(sharesTable)) {
      const message = `loads a second table called ${name}, so their views would clash; rename one`;
      yield { path: at('name'), message };
    } else if (earlier.some((other) => other && readsAlike(entry, other))) {
      const message = `would load every event into ${name} a second time; remove it, or give it another table`;
      yield { path: at('name'), message };
    }
  }
}

function* snowflakeProblems({ snowflake }: PartialConfig): Generator<ConfigProblem> {
  if (!snowflake) return;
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

/** The rules that span several keys. */
export function* crossKeyProblems(
  data: Readonly<Record<string, unknown>>,
): Generator<ConfigProblem> {
  const config = partialConfig.parse(data);
  yield* ga4Problems(config);
  yield* syncProblems(config);
  yield* historyProblems(config);
  yield* snowplowProblems(config);
  yield* kafkaProblems(config);
  yield* nameProblems(config);
  yield* sharedLoginProblems(config);
  yield* snowflakeProblems(config);
  if (snowflakeKinds(config).length > 0 && data.snowflake === undefined) {
    const message = 'is missing; add it with organization, account, database and schema';
    yield { path: ['snowflake'], message };
  }
}
