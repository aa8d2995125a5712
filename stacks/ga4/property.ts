import { BigqueryDatasetAccessA } from '@cdktf/provider-google/lib/bigquery-dataset-access/index.js';
import { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { OBJECT_PRIVILEGES } from '../../model/access/privileges.ts';
import { datasetName, sinkName } from '../../model/kinds/ga4/export-types.ts';
import { type Ga4Property, ga4Names } from '../../model/kinds/ga4/settings.ts';
import { SINK_LAYOUT } from '../../model/layouts.ts';
import { googleNames, snowflakeNames } from '../../model/names.ts';
import type { Alerts } from '../shared/alerts.ts';
import { grantsToRole, protectedTable } from '../shared/snowflake-objects.ts';
import { StagedLoadResources } from '../shared/staged-load.ts';
import type { RuntimeDependencies } from '../shared/staged-runtime.ts';
import { WakeUp } from '../shared/wake-up.ts';

export interface Ga4PropertyLoadProps {
  readonly settings: Ga4Property;
  /** Empty if the shared runtime is in another stack. */
  readonly runtime: RuntimeDependencies;
  readonly alerts: Alerts | undefined;
}

/** Everything that one property adds to a deployment. */
export class Ga4PropertyLoad extends Construct {
  constructor(scope: Construct, id: string, { settings, runtime, alerts }: Ga4PropertyLoadProps) {
    super(scope, id);
    const { deployment, property, retired, excludeNulls, timeTravelDays } = settings;
    const names = snowflakeNames(deployment);
    const grant = grantsToRole(deployment, 'runtime', names.role('ga4'), runtime.role);
    const grantReader = grantsToRole(deployment, 'reader', names.readerRole);

    const sinks = settings.sinks.map((type) =>
      protectedTable(this, names.inSchema(sinkName(property, type)), SINK_LAYOUT, {
        changeTracking: true,
        dataRetentionTimeInDays: timeTravelDays,
      }),
    );
    for (const sink of sinks) grantReader(sink, ['SELECT']);
    // The views outlive a retired property, and read with the rights of the runtime, their owner.
    for (const sink of sinks) grant(sink, retired ? ['SELECT'] : OBJECT_PRIVILEGES.sink);
    new StagedLoadResources(this, 'load', {
      ...{ deployment, grant, retired, excludeNulls, timeTravelDays },
      names: ga4Names(settings),
    });
    if (retired) return;

    if (!settings.existingGrant) {
      // Not dataset_iam_member, which removes the authorized views from the dataset it edits.
      new BigqueryDatasetAccessA(this, 'source', {
        project: settings.project,
        datasetId: datasetName(property),
        role: 'READER',
        userByEmail: googleNames(deployment).account('ga4').email,
        dependsOn: runtime.ready,
      });
    }
    const after = [
      ...runtime.ready,
      ...this.node.findAll().filter(TerraformResource.isTerraformResource),
    ];
    new WakeUp(this, 'wake-up', { deployment, kind: 'ga4', pipeline: property, settings, after });
    alerts?.onSilenceOf(this, property);
  }
}
