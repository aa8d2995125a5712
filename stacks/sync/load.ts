import { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { type Sync, syncNames } from '../../model/kinds/sync/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { snowflakeNames } from '../../model/names.ts';
import type { KindConstructs, PipelineProps } from '../shared/kind.ts';
import { grantsToRole } from '../shared/snowflake-objects.ts';
import { StagedLoadResources } from '../shared/staged-load.ts';
import type { RuntimeDependencies } from '../shared/staged-runtime.ts';
import { WakeUp } from '../shared/wake-up.ts';
import { SyncRuntime } from './runtime.ts';

type Props = PipelineProps<Sync, RuntimeDependencies>;

/** What one sync adds to a deployment. Its table follows the source, and so is the runtime's. */
class SyncLoad extends Construct {
  constructor(scope: Construct, id: string, { settings, runtime, alerts }: Props) {
    super(scope, id);
    const { deployment, name, retired } = settings;
    new StagedLoadResources(this, 'load', {
      ...{ deployment, retired, excludeNulls: false, timeTravelDays: undefined },
      grant: grantsToRole(
        deployment,
        'runtime',
        snowflakeNames(deployment).role('sync'),
        runtime.role,
      ),
      names: syncNames(settings),
    });
    if (retired) return;

    const after = [
      ...runtime.ready,
      ...this.node.findAll().filter(TerraformResource.isTerraformResource),
    ];
    new WakeUp(this, 'wake-up', { deployment, kind: 'sync', pipeline: name, settings, after });
    alerts?.onSilenceOf(this, name);
  }
}

export const syncConstructs: KindConstructs<Sync, RuntimeDependencies> = {
  logAlerts: { 'Pipe stopped': LOG_LINES.pipeStopped },
  addRuntime: (stack, config) => new SyncRuntime(stack, 'runtime', config),
  addPipeline: (stack, id, props) => new SyncLoad(stack, id, props),
};
