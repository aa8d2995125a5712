import { Construct } from 'constructs';
import { type Sync, syncNames } from '../../model/kinds/sync/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import type { KindConstructs, PipelineProps } from '../shared/kind.ts';
import { StagedLoadResources } from '../shared/staged-load.ts';
import type { RuntimeDependencies } from '../shared/staged-runtime.ts';
import { resourcesIn } from '../shared/terraform.ts';
import { WakeUp } from '../shared/wake-up.ts';
import { SyncRuntime } from './runtime.ts';

type Props = PipelineProps<Sync, RuntimeDependencies>;

/** What one sync adds to a deployment. Its table follows the source, and so is the runtime's. */
class SyncLoad extends Construct {
  constructor(scope: Construct, id: string, { settings, runtime, alerts }: Props) {
    super(scope, id);
    const { grant, ready } = runtime;
    new StagedLoadResources(this, 'load', { settings, grant, names: syncNames(settings) });
    if (settings.retired) return;

    const after = [...ready, ...resourcesIn(this)];
    new WakeUp(this, 'wake-up', { kind: 'sync', settings, alerts, after });
  }
}

export const syncConstructs: KindConstructs<Sync, RuntimeDependencies> = {
  logAlerts: { 'Pipe stopped': LOG_LINES.pipeStopped },
  addRuntime: (stack, config) => new SyncRuntime(stack, 'runtime', config),
  addPipeline: (stack, id, props) => new SyncLoad(stack, id, props),
};
