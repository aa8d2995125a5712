import type { Config } from './config/schema.ts';
import { propertyId } from './config/values.ts';
import {
  isStreaming,
  KINDS,
  PIPELINE_KINDS,
  type PipelineKind,
  SNOWFLAKE_KINDS,
} from './kinds/index.ts';
import type { PipelineSettings } from './kinds/kind.ts';
import { foreignBrokerWarnings, managedKafkaRoles } from './managed-kafka.ts';
import { snowflakeNames, snowflakeOf } from './names.ts';
import { type WarehouseSettings, warehouseOf } from './warehouses.ts';

// What a config's pipelines need together, whatever their kinds.

export interface ConfiguredPipeline {
  readonly kind: PipelineKind;
  readonly name: string;
  readonly settings: PipelineSettings;
}

export const pipelinesOf = (config: Config, kinds = PIPELINE_KINDS): ConfiguredPipeline[] =>
  kinds.flatMap((kind) =>
    KINDS[kind]
      .pipelines(config)
      .map((settings) => ({ kind, name: KINDS[kind].nameOf(settings), settings })),
  );

/** Whether someone means this pipeline by `text`: its name, its alias, or its property in any spelling. */
export function isNamed({ name, settings }: ConfiguredPipeline, text: string): boolean {
  const spellings = [text.toLowerCase(), propertyId.safeParse(text).data];
  return [name, settings.alias ?? name].some((it) => spellings.includes(it.toLowerCase()));
}

export const kindsInUse = (config: Config): PipelineKind[] =>
  PIPELINE_KINDS.filter((kind) => config[kind].length > 0);

export const runsFunctions = (config: Config): boolean =>
  kindsInUse(config).some((kind) => KINDS[kind].runsAs === 'function');

export const snowflakeKinds = (config: Config): PipelineKind[] =>
  kindsInUse(config).filter((kind) => KINDS[kind].snowflake);

export const stagedKinds = (config: Config): PipelineKind[] =>
  snowflakeKinds(config).filter((kind) => !isStreaming(kind));

/** Streaming alone needs no integration, which only an account's administrator can make. */
export const needsStaging = (config: Config): boolean =>
  stagedKinds(config).length > 0 || snowflakeKinds(config).length === 0;

/** The BigQuery locations that need a staging bucket. */
export function stagingLocations(config: Config): string[] {
  const own = pipelinesOf(config, stagedKinds(config)).flatMap((it) => it.settings.location ?? []);
  return [...new Set([config.google.location, ...own])].sort();
}

/** The logins to brokers and to schema registries. */
export const kafkaSecrets = (config: Config, kinds = PIPELINE_KINDS): string[] => [
  ...new Set(
    pipelinesOf(config, kinds).flatMap(({ settings: { kafka, schemaRegistry } }) =>
      [kafka?.secret ?? [], schemaRegistry?.secret ?? []].flat(),
    ),
  ),
];

/** The roles on google.project that keyless logins to Google's Kafka need. */
export const kafkaRoles = (config: Config, kind: PipelineKind): string[] => [
  ...new Set(pipelinesOf(config, [kind]).flatMap(({ settings }) => managedKafkaRoles(settings))),
];

/** A secret that the config names stays readable, since loaded rows may still hold its hashes. */
export const needsHashKey = (config: Config, kinds = PIPELINE_KINDS): boolean =>
  pipelinesOf(config, kinds).some(
    ({ kind, settings }) =>
      KINDS[kind].hashes?.(settings) ||
      (settings.hashFields !== undefined &&
        (settings.hashFields.length > 0 || config.google.hashSecret !== undefined)),
  );

export const usesSecrets = (config: Config): boolean =>
  config.snowflake?.keyPair !== undefined ||
  config.events?.openLineage?.secret !== undefined ||
  kafkaSecrets(config).length > 0 ||
  needsHashKey(config);

export const pubsubTopics = (config: Config): string[] => [
  ...new Set(pipelinesOf(config).flatMap(({ settings }) => settings.pubsub?.topic ?? [])),
];

export const kindApis = (config: Config): string[] => [
  ...new Set(kindsInUse(config).flatMap((kind) => KINDS[kind].apis ?? [])),
];

/** Each BigQuery dataset that a pipeline reads, once for each pipeline. */
export const sourceDatasets = (config: Config, kinds = PIPELINE_KINDS) =>
  pipelinesOf(config, kinds).flatMap(({ kind, settings }) => {
    const { retired, location = config.google.location, existingGrant = false } = settings;
    const datasets = KINDS[kind].sources?.datasets(settings) ?? [];
    return datasets.map((name) => ({ ...name, kind, retired, location, existingGrant }));
  });
export type SourceDatasetUse = ReturnType<typeof sourceDatasets>[number];

export const logSinks = (config: Config) =>
  pipelinesOf(config).flatMap(({ kind, settings }) => {
    const sink = !settings.retired && KINDS[kind].logSink?.(settings);
    return sink ? { ...sink, existingGrant: settings.existingGrant ?? false } : [];
  });

const networkWarnings = ({ google, snowflake }: Config): string[] =>
  snowflake?.networkPolicy && !google.vpcConnector
    ? [
        `the runtime has no fixed address that the network policy ${snowflake.networkPolicy} could allow; set google.vpcConnector, on a network with Cloud NAT`,
      ]
    : [];

export const configWarnings = (config: Config): string[] => [
  ...kindsInUse(config).flatMap((kind) => KINDS[kind].warnings?.(config) ?? []),
  ...networkWarnings(config),
  ...pipelinesOf(config).flatMap(({ name, settings }) => foreignBrokerWarnings(name, settings)),
];

/** The warehouses that pipelines name, each once, without the deployment's. */
export function ownWarehouses(config: Config, kinds = SNOWFLAKE_KINDS): WarehouseSettings[] {
  const named = pipelinesOf(config, kinds).map(({ settings }) => warehouseOf(settings));
  const byName = new Map(named.map((warehouse) => [warehouse.name, warehouse]));
  byName.delete(snowflakeNames(config).warehouse);
  return [...byName.values()];
}

/** The deployment's comes first. It is always there, since Terraform's own statements run on it. */
export const allWarehouses = (config: Config): WarehouseSettings[] => [
  { name: snowflakeNames(config).warehouse, size: snowflakeOf(config).warehouseSize },
  ...ownWarehouses(config),
];
