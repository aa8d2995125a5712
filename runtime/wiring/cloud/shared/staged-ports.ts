import type { PipelineKind } from '../../../../model/kinds/index.ts';
import type { CopySettings } from '../../../../model/layouts.ts';
import type { Deployment, StagedLoadNames } from '../../../../model/names.ts';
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
import { cloudWorkerPorts } from './worker-ports.ts';

/** The cloud ports that every staged load has, whatever its source and its sinks. */
export function cloudStagedPorts(
  deployment: Deployment,
  kind: PipelineKind,
  pipeline: string,
  names: StagedLoadNames & CopySettings,
  access: GoogleAccess,
  log: Log,
) {
  const login = snowflakeLogin(deployment, kind, pipeline, access);
  const database = new SnowflakeDatabase(login, access.retryPolicy);
  const landing = snowflakeLanding(database, names);
  return {
    ...cloudWorkerPorts(deployment, access, log),
    database,
    landing,
    landedRows: (folders: readonly string[]) => landing.rows(folders),
    pipe: snowpipe(database, names.pipe),
    stagingBucket: new GcsBucket(access, names.stagingBucket),
    updateViews: (views: readonly View[]) => updateViews(database, views),
    leaseMs: FUNCTION_TIMEOUT_MS,
    sourceOptions: {
      stagingUri: `gs://${names.stagingBucket}/${names.stagingPrefix}`,
      labels: { firn: deployment.name, firn_pipeline: pipeline.toLowerCase() },
      clock: systemClock,
    },
  };
}
