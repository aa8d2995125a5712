import type { PipelineKind } from '../model/kinds/index.ts';
import { ga4Constructs } from './ga4/property.ts';
import { historyConstructs } from './history/pipeline.ts';
import type { KindConstructs } from './shared/kind.ts';
import { snowplowConstructs } from './snowplow/loader.ts';
import { syncConstructs } from './sync/load.ts';

export const KIND_CONSTRUCTS: Readonly<Record<PipelineKind, KindConstructs>> = {
  ga4: ga4Constructs,
  sync: syncConstructs,
  history: historyConstructs,
  snowplow: snowplowConstructs,
};
