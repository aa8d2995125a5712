import type { ServiceAccount } from '@cdktf/provider-google/lib/service-account/index.js';
import type { TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import type { Config } from '../../model/config/schema.ts';
import type { PipelineKind } from '../../model/kinds/index.ts';
import { googleNames } from '../../model/names.ts';
import { bucketGrant } from './buckets.ts';
import { RuntimeFunction } from './runtime-function.ts';
import { SnowflakeUser } from './snowflake-user.ts';

/** What a pipeline waits for, of the runtime in its stack. */
export interface RuntimeDependencies {
  /** What must exist before the pipeline's first wake-up. */
  readonly ready: TerraformResource[];
  /** What its Snowflake grants wait for. A short-lived login would not outlast the function's build. */
  readonly role: TerraformResource[];
}

/** The function and the identities of a kind that exports from BigQuery in these locations. */
export function stagedRuntime(
  scope: Construct,
  config: Config,
  kind: PipelineKind,
  locations: readonly string[],
): RuntimeDependencies & { account: ServiceAccount } {
  // A staged load mostly waits, so many can share an instance.
  const { account, invoker } = new RuntimeFunction(scope, 'function', {
    config,
    kind,
    concurrency: 20,
  });
  const { role } = new SnowflakeUser(scope, 'snowflake', { deployment: config, kind, account });
  // BigQuery writes an export as its caller, and may delete and rewrite a file.
  for (const location of new Set(locations)) {
    bucketGrant(scope, `staging-${location.toLowerCase()}`, {
      bucket: googleNames(config).stagingBucket(location),
      role: 'objectUser',
      serviceAccount: account.email,
    });
  }
  return { account, role, ready: [invoker, ...role] };
}
