import { randomUUID } from 'node:crypto';
import type { PipelineKind } from '../../../../model/kinds/index.ts';
import type { CopySettings } from '../../../../model/layouts.ts';
import { type Deployment, googleNames, type StagedLoadNames } from '../../../../model/names.ts';
import { FUNCTION_TIMEOUT_MS } from '../../../../model/time.ts';
import type { GoogleAccess } from '../../../adapters/google/access.ts';
import { GcsBucket } from '../../../adapters/google/gcs-bucket.ts';
import { SnowflakeDatabase } from '../../../adapters/snowflake/database.ts';
import { snowflakeLanding } from '../../../adapters/snowflake/landing.ts';
import { snowpipe } from '../../../adapters/snowflake/pipe.ts';
import { systemClock } from '../../../core/clock.ts';
import type { Log } from '../../../core/log.ts';
import { updateViews, type View } from '../../../ports/views.ts';
import { snowflakeLogin } from './snowflake-login.ts';

export interface StagedPlace {
  readonly deployment: Deployment;
  readonly kind: PipelineKind;
  readonly pipeline: string;
  readonly names: StagedLoadNames & CopySettings;
}

/** The cloud ports that every staged load has, whatever its source and its sinks. */
export function cloudStagedPorts(
  { deployment, kind, pipeline, names }: StagedPlace,
  access: GoogleAccess,
  log: Log,
) {
  const database = new SnowflakeDatabase(
    snowflakeLogin(deployment, kind, pipeline, access),
    access.retryPolicy,
  );
  const landing = snowflakeLanding(database, names);
  return {
    ...{ database, landing, log },
    landedRows: (folders: readonly string[]) => landing.rows(folders),
    pipe: snowpipe(database, names.pipe),
    stateBucket: new GcsBucket(access, googleNames(deployment).stateBucket),
    stagingBucket: new GcsBucket(access, names.stagingBucket),
    updateViews: (views: readonly View[]) => updateViews(database, views),
    clock: systemClock,
    newId: randomUUID,
    leaseMs: FUNCTION_TIMEOUT_MS,
    /** For the source. */
    exporting: {
      stagingUri: `gs://${names.stagingBucket}/${names.stagingPrefix}`,
      labels: { firn: deployment.name, firn_pipeline: pipeline.toLowerCase() },
      clock: systemClock,
    },
  };
}
