import { Execute } from '@cdktf/provider-snowflake/lib/execute/index.js';
import { Pipe } from '@cdktf/provider-snowflake/lib/pipe/index.js';
import { Stage } from '@cdktf/provider-snowflake/lib/stage/index.js';
import { Table } from '@cdktf/provider-snowflake/lib/table/index.js';
import { Construct } from 'constructs';
import { OBJECT_PRIVILEGES } from '../../model/access/privileges.ts';
import {
  copyIntoLanding,
  FENCE_LAYOUT,
  LANDING_LAYOUT,
  LEDGER_LAYOUT,
  seedFence,
} from '../../model/layouts.ts';
import { type Deployment, type StagedLoadNames, snowflakeNames } from '../../model/names.ts';
import { quoteName } from '../../model/quoting.ts';
import { columnsOf, type Grant, keptTable, placed } from './snowflake-objects.ts';
import { addressOf, remadeWith } from './terraform.ts';

export interface StagedLoadProps {
  readonly deployment: Deployment;
  readonly names: StagedLoadNames;
  /** Grants to the runtime's role. */
  readonly grant: Grant;
  readonly excludeNulls: boolean;
  readonly timeTravelDays: number | undefined;
  /** Keeps the ledger and the fence, and nothing that loads. */
  readonly retired: boolean;
}

/** One pipeline's stage, pipe, landing table, ledger and fence. */
export class StagedLoad extends Construct {
  constructor(scope: Construct, id: string, props: StagedLoadProps) {
    super(scope, id);
    const { deployment, names, grant, retired, excludeNulls, timeTravelDays } = props;
    const { storageIntegration, notificationIntegration } = snowflakeNames(deployment);

    const ledger = keptTable(this, names.ledger, LEDGER_LAYOUT, {
      dataRetentionTimeInDays: timeTravelDays,
    });
    const fence = keptTable(this, names.fence, FENCE_LAYOUT);
    grant(ledger, retired ? ['SELECT'] : OBJECT_PRIVILEGES.ledger);
    if (retired) return;

    new Execute(this, 'seed-fence', {
      execute: seedFence(quoteName(...names.fence)),
      revert: 'SELECT 1',
      dependsOn: [fence],
      lifecycle: { replaceTriggeredBy: remadeWith(fence) },
    });
    const landing = new Table(this, 'landing', {
      ...placed(names.landing),
      column: columnsOf(LANDING_LAYOUT),
    });
    const stage = new Stage(this, 'stage', {
      ...placed(names.stage),
      url: `gcs://${names.stagingBucket}/${names.stagingPrefix}`,
      storageIntegration,
    });
    const pipe = new Pipe(this, 'pipe', {
      ...placed(names.pipe),
      copyStatement: copyIntoLanding({ ...names, excludeNulls }),
      autoIngest: true,
      integration: notificationIntegration,
      dependsOn: [landing, stage],
      // Snowflake stops a pipe for good when its stage's URL changes, and the provider
      // cannot change a pipe's integration.
      lifecycle: {
        replaceTriggeredBy: [
          `${addressOf(stage)}.url`,
          ...remadeWith(stage, landing.id, notificationIntegration),
        ],
      },
    });

    grant(fence, OBJECT_PRIVILEGES.fence);
    grant(landing, OBJECT_PRIVILEGES.landing);
    grant(stage, OBJECT_PRIVILEGES.stage);
    grant(pipe, OBJECT_PRIVILEGES.pipe);
  }
}
