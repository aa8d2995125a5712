import { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { type Sync, syncNames } from '../../model/kinds/sync/settings.ts';
import { snowflakeNames } from '../../model/names.ts';
import type { Alerts } from '../shared/alerts.ts';
import { grantsToRole } from '../shared/snowflake-objects.ts';
import { StagedLoadResources } from '../shared/staged-load.ts';
import type { RuntimeDependencies } from '../shared/staged-runtime.ts';
import { WakeUp } from '../shared/wake-up.ts';

export interface SyncLoadProps {
  readonly settings: Sync;
  readonly runtime: RuntimeDependencies;
  readonly alerts: Alerts | undefined;
}

/** What one sync adds to a deployment. Its table follows the source, and so is the runtime's. */
export class SyncLoad extends Construct {
  constructor(scope: Construct, id: string, { settings, runtime, alerts }: SyncLoadProps) {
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
