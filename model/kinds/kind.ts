import type { z } from 'zod';
import type { GoogleRole } from '../access/deployer.ts';
import type { PipelineGrants } from '../access/privileges.ts';
import type { KafkaConfig } from '../config/kafka.ts';
import type { ConfigProblem, RawConfig } from '../config/problems.ts';
import type { Config, SnowflakeConfig } from '../config/schema.ts';
import type { SchemaRegistryConfig } from '../config/schema-registry.ts';
import type { Usage, Volume } from '../cost/usage.ts';
import type { KeyUse } from '../keys/uses.ts';
import type { LockEntry } from '../lock/entry.ts';
import type { DatasetName, Deployment, ObjectName } from '../names.ts';
import type { Retention } from '../privacy/retention.ts';

/** One pipeline's entry of the config, with its defaults. Shared code acts on these keys. */
export interface PipelineSettings {
  readonly deployment: Deployment;
  readonly retired: boolean;
  /** A second name by which commands know it. */
  readonly alias?: string;
  /** The BigQuery location of its data. */
  readonly location?: string;
  /** Puts it in the stack `<kind>-<stack>`. */
  readonly stack?: string;
  /** Whether the owners of its source datasets grant the access, and not Firn. */
  readonly existingGrant?: boolean;
  /** What starts the runs of a function. Default: a timer. */
  readonly schedule?: 'timer' | 'external';
  /** The Snowflake warehouse that it uses. Default: the deployment's. */
  readonly warehouse?: string;
  readonly warehouseSize?: SnowflakeConfig['warehouseSize'];
  readonly kafka?: KafkaConfig;
  readonly schemaRegistry?: SchemaRegistryConfig;
  readonly pubsub?: { readonly topic: string };
  readonly hashFields?: readonly string[];
}

/** Routes a project's log entries to the topic of the same name in the deployment's project. */
export interface LogSink {
  readonly project: string;
  readonly name: string;
  readonly filter: string;
}

export interface SnowflakeUse {
  readonly loadsBy: 'staged load' | 'streaming';
  /** The types of object that the runtime makes in the deployment's schema, such as VIEW. */
  readonly creates: readonly string[];
  readonly createsInLanding?: readonly string[];
}

/** All that shared code knows of a kind of pipeline. CONTRIBUTING.md shows how to add one. */
export interface Kind<Settings = PipelineSettings, Schema extends z.ZodObject = z.ZodObject> {
  /** The keys of one entry of its list in the config. */
  readonly schema: Schema;
  /** Scheduler wakes a function; a worker is always on. */
  readonly runsAs: 'function' | 'worker';
  readonly snowflake?: SnowflakeUse;
  /** What it needs beyond every deployment's APIs, and beyond every deployer's roles. */
  readonly apis?: readonly string[];
  readonly deployerRoles?: readonly GoogleRole[];
  /** What one pipeline is called in plans and construct ids. Default: the kind's name. */
  readonly noun?: string;
  /** Finds a pipeline's name in the Terraform name of one of its resources. */
  readonly nameInResource: RegExp;
  /** What a volume is measured over. Default: a day. */
  readonly volumePer?: string;
  /** Whether the source has a table for each day, so that a day without one is a gap. */
  readonly hasDailyTables?: boolean;
  /** The BigQuery datasets that a pipeline reads, and the remedy if one is absent. */
  readonly sources?: { datasets(settings: Settings): readonly DatasetName[]; ifAbsent: string };

  pipelines(config: Config): Settings[];
  nameOf(settings: Settings): string;
  /** What holds its data. */
  lockEntries(settings: Settings): Iterable<LockEntry>;
  /** What it uses in a month, at its own interval unless one is given. */
  usage(settings: Settings, volume: Volume, intervalMs?: number): Usage;
  /** Its rules that span several keys. */
  problems?(data: RawConfig): Iterable<ConfigProblem>;
  /** What a config may say, and would better not. Each ends with its remedy. */
  warnings?(config: Config): string[];
  /** Its settings that delete old data. */
  retentions?(settings: Settings): Retention[];
  /** Whether it hashes fields that its own `hashFields` does not list. */
  hashes?(settings: Settings): boolean;
  /** Where it may hold a person's data that `firn erase` does not reach. */
  notErased?(settings: Settings): string[];
  /** What `firn grants` prints for it. */
  grants?(settings: Settings): PipelineGrants;
  /** The tables and views that its runtime makes in Snowflake, and keeps. */
  runtimeObjects?(settings: Settings): { type: 'TABLE' | 'VIEW'; name: ObjectName }[];
  /** What its stack makes that takes a key, but for what is in google.region. */
  keyUses?(settings: Settings): KeyUse[];
  /** The log sink that it needs in another project. */
  logSink?(settings: Settings): LogSink | undefined;
  /** The names that must be free in the deployment's Snowflake schema before a first deploy. */
  reservedNames?(settings: Settings): string[];
  /** The BigQuery dataset that its stack makes. */
  ownDataset?(settings: Settings): string;
  /** Its tables whose names a user chooses, each with its schema in the local warehouse. */
  localTables?(settings: Settings): { schema: string; table: readonly string[] }[];
}
