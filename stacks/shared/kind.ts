import type { Construct } from 'constructs';
import type { Config } from '../../model/config/schema.ts';
import type { PipelineSettings } from '../../model/kinds/kind.ts';
import type { LockEntry } from '../../model/lock/entry.ts';
import type { Alerts } from './alerts.ts';
import type { FirnStack } from './firn-stack.ts';

export interface PipelineProps<Settings, Runtime> {
  readonly settings: Settings;
  readonly runtime: Runtime;
  readonly alerts: Alerts | undefined;
}

/** What a kind adds to the stacks. */
export interface KindConstructs<Settings = PipelineSettings, Runtime = unknown> {
  /** The log lines that have an alert of their own, by the heading of its entry in the runbook. */
  readonly logAlerts: Readonly<Record<string, string>>;
  /** Adds what all its pipelines share. */
  addRuntime(stack: FirnStack, config: Config): Runtime;
  addPipeline(stack: FirnStack, id: string, props: PipelineProps<Settings, Runtime>): Construct;
  /** Keeps the grants on something that `firn forget` has left behind. */
  keepReadable?(stack: FirnStack, forgotten: LockEntry): void;
}
