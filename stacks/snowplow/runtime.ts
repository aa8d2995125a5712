import type { ServiceAccount } from '@cdktf/provider-google/lib/service-account/index.js';
import type { StorageBucketObject } from '@cdktf/provider-google/lib/storage-bucket-object/index.js';
import { TimeProvider } from '@cdktf/provider-time/lib/provider/index.js';
import { Sleep } from '@cdktf/provider-time/lib/sleep/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { Config } from '../../model/config/schema.ts';
import { kafkaSecrets } from '../../model/pipelines.ts';
import { bundleObject } from '../shared/deployed.ts';
import { grantKafkaSecrets, runtimeAccount } from '../shared/runtime-account.ts';
import { SnowflakeUser } from '../shared/snowflake-user.ts';
import { resourcesIn } from '../shared/terraform.ts';

/** The code and the identities that all Snowplow workers share. */
export class SnowplowRuntime extends Construct {
  readonly account: ServiceAccount;
  readonly bundle: StorageBucketObject;
  /** What a worker waits for. */
  readonly ready: TerraformResource;

  constructor(scope: Construct, id: string, config: Config) {
    super(scope, id);
    new TimeProvider(this, 'time');
    const account = runtimeAccount(this, config, 'snowplow');
    grantKafkaSecrets(this, account, kafkaSecrets(config, ['snowplow']));
    new SnowflakeUser(this, 'snowflake', { deployment: config, kind: 'snowplow', account });
    // A worker that cannot read its code yet fails the deploy.
    this.ready = new Sleep(this, 'iam-propagation', {
      createDuration: '120s',
      dependsOn: resourcesIn(this),
    });
    this.account = account;
    this.bundle = bundleObject(this, config, 'snowplow', 'mjs');
    // The old revision may restart until the new one has taken over.
    this.bundle.lifecycle = { createBeforeDestroy: true };
  }
}
