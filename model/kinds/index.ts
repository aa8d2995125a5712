import { ga4Kind } from './ga4/kind.ts';
import { historyKind } from './history/kind.ts';
import type { Kind } from './kind.ts';
import { snowplowKind } from './snowplow/kind.ts';
import { syncKind } from './sync/kind.ts';

const LISTED = {
  ga4: ga4Kind,
  sync: syncKind,
  history: historyKind,
  snowplow: snowplowKind,
};

export type PipelineKind = keyof typeof LISTED;
export type KindSchema<Name extends PipelineKind> = (typeof LISTED)[Name]['schema'];

export const KINDS: Readonly<Record<PipelineKind, Kind>> = LISTED;
export const PIPELINE_KINDS = Object.keys(KINDS) as PipelineKind[];
export const SNOWFLAKE_KINDS = PIPELINE_KINDS.filter((kind) => KINDS[kind].snowflake);

export const isStreaming = (kind: PipelineKind): boolean =>
  KINDS[kind].snowflake?.loadsBy === 'streaming';

/** Undefined for the foundation. */
export const kindOfStack = (stack: string): PipelineKind | undefined =>
  PIPELINE_KINDS.find((kind) => kind === stack.split('-')[0]);
