import type { Config } from '../model/config/schema.ts';
import {
  ga4Usage,
  historyUsage,
  snowplowUsage,
  syncUsage,
  type Usage,
  type Volume,
} from '../model/cost/usage.ts';
import { ga4Properties } from '../model/kinds/ga4/settings.ts';
import { histories } from '../model/kinds/history/settings.ts';
import { snowplows } from '../model/kinds/snowplow/settings.ts';
import { syncs } from '../model/kinds/sync/settings.ts';
import type { PipelineKind } from '../model/names.ts';
import type { GoogleAccess } from '../runtime/adapters/google/access.ts';
import type { Workspace } from '../runtime/adapters/local/workspace.ts';
import type { Clock } from '../runtime/core/clock.ts';
import type { Log } from '../runtime/core/log.ts';
import type { Pipeline } from '../runtime/core/pipeline.ts';

/** A pipeline of the config, whose code and adapters are loaded only when it is opened. */
export interface ConfiguredPipeline {
  readonly kind: PipelineKind;
  readonly name: string;
  readonly retired: boolean;
  /** What its volume is of. */
  readonly per: 'day' | 'sync';
  /** A month's, at its own interval unless one is given. */
  usage(volume: Volume, intervalMs?: number): Usage;
  inCloud(access: GoogleAccess, log: Log): Promise<Pipeline>;
  onFolder(workspace: Workspace, around: { clock: Clock; log: Log }): Promise<Pipeline>;
}

function entry<Settings extends { retired: boolean }, Ports>(
  kind: PipelineKind,
  name: string,
  settings: Settings,
  load: {
    usage: (settings: Settings, volume: Volume, intervalMs?: number) => Usage;
    pipeline: () => Promise<(settings: Settings, ports: Ports) => Pipeline>;
    cloud: () => Promise<
      (settings: Settings, ...where: Parameters<ConfiguredPipeline['inCloud']>) => Ports
    >;
    local: () => Promise<
      (settings: Settings, ...where: Parameters<ConfiguredPipeline['onFolder']>) => Ports
    >;
  },
): ConfiguredPipeline {
  const open = async (ports: Ports) => (await load.pipeline())(settings, ports);
  return {
    ...{ kind, name, retired: settings.retired },
    per: kind === 'sync' ? 'sync' : 'day',
    usage: (...month) => load.usage(settings, ...month),
    inCloud: async (...where) => open((await load.cloud())(settings, ...where)),
    onFolder: async (...where) => open((await load.local())(settings, ...where)),
  };
}

export const configuredPipelines = (config: Config): ConfiguredPipeline[] => [
  ...ga4Properties(config).map((settings) =>
    entry('ga4', settings.property, settings, {
      usage: ga4Usage,
      pipeline: async () => (await import('../runtime/ga4/pipeline.ts')).ga4Pipeline,
      cloud: async () => (await import('../runtime/wiring/cloud/ga4.ts')).cloudGa4Ports,
      local: async () => (await import('../runtime/wiring/local/ga4.ts')).localGa4Ports,
    }),
  ),
  ...syncs(config).map((settings) =>
    entry('sync', settings.name, settings, {
      usage: syncUsage,
      pipeline: async () => (await import('../runtime/sync/pipeline.ts')).syncPipeline,
      cloud: async () => (await import('../runtime/wiring/cloud/sync.ts')).cloudSyncPorts,
      local: async () => (await import('../runtime/wiring/local/sync.ts')).localSyncPorts,
    }),
  ),
  ...histories(config).map((settings) =>
    entry('history', settings.name, settings, {
      usage: historyUsage,
      pipeline: async () => (await import('../runtime/history/pipeline.ts')).historyPipeline,
      cloud: async () => (await import('../runtime/wiring/cloud/history.ts')).cloudHistoryPorts,
      local: async () => (await import('../runtime/wiring/local/history.ts')).localHistoryPorts,
    }),
  ),
  ...snowplows(config).map((settings) =>
    entry('snowplow', settings.name, settings, {
      usage: snowplowUsage,
      pipeline: async () => (await import('../runtime/snowplow/pipeline.ts')).snowplowPipeline,
      cloud: async () => (await import('../runtime/wiring/cloud/snowplow.ts')).cloudSnowplowPorts,
      local: async () => (await import('../runtime/wiring/local/snowplow.ts')).localSnowplowPorts,
    }),
  ),
];
