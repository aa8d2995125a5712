import { CloudRunV2Service } from '@cdktf/provider-google/lib/cloud-run-v2-service/index.js';
import { PubsubSubscription } from '@cdktf/provider-google/lib/pubsub-subscription/index.js';
import { PubsubSubscriptionIamMember } from '@cdktf/provider-google/lib/pubsub-subscription-iam-member/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { writeDeployedConfig } from '../../model/config/deployed.ts';
import { type Snowplow, snowplowNames } from '../../model/kinds/snowplow/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { DAY_MS, SECOND_MS } from '../../model/time.ts';
import { archiveBucket, bucketGrant } from '../shared/buckets.ts';
import {
  contentHash,
  runtimeVariables,
  SOURCE_MAPS_FLAG,
  settingsObject,
} from '../shared/deployed.ts';
import type { KindConstructs, PipelineProps } from '../shared/kind.ts';
import { SnowplowRuntime } from './runtime.ts';

const MOUNT = '/firn';
const HEALTH = { httpGet: { path: '/health' }, timeoutSeconds: 5 };

type Props = PipelineProps<Snowplow, SnowplowRuntime>;

/** One pipeline's subscription, its bucket for bad rows, and its always-on worker. */
class SnowplowLoader extends Construct {
  constructor(scope: Construct, id: string, { settings, runtime, alerts }: Props) {
    super(scope, id);
    const { deployment, name, pubsub, retired } = settings;
    const names = snowplowNames(settings);
    const { email: serviceAccount, member } = runtime.account;

    const bucket = archiveBucket(this, names, deployment.google.region);
    // Neither role can change or delete a file.
    const needs: TerraformResource[] = ['objectCreator', 'objectViewer'].map((role) =>
      bucketGrant(this, role, { bucket, role, serviceAccount }),
    );
    if (pubsub) {
      const subscription = new PubsubSubscription(this, 'subscription', {
        name: names.subscription,
        topic: pubsub.topic,
        ackDeadlineSeconds: 60,
        messageRetentionDuration: `${(7 * DAY_MS) / SECOND_MS}s`,
        expirationPolicy: { ttl: '' },
      });
      for (const role of ['subscriber', 'viewer']) {
        const grant = { subscription: subscription.name, role: `roles/pubsub.${role}`, member };
        needs.push(new PubsubSubscriptionIamMember(this, role, grant));
      }
    }
    if (retired) return;

    this.#worker(settings, runtime, [...needs, settingsObject(this, 'snowplow', settings)]);
    alerts?.onSilenceOf(this, name);
    if (pubsub) alerts?.onBacklogOf(this, name, names.subscription, settings.maxLatency);
  }

  /** A stock Node image runs the bundle from the mounted deploy bucket, so nothing is built. */
  #worker(
    settings: Snowplow,
    { account, bundle, ready }: SnowplowRuntime,
    needs: TerraformResource[],
  ): void {
    const { deployment, name, image } = settings;
    const { region, vpcConnector } = deployment.google;
    const variables = {
      ...runtimeVariables(deployment),
      FIRN_PIPELINE: name,
      // A worker reads its settings once, so new ones must make a new revision.
      FIRN_SETTINGS_DIGEST: contentHash(writeDeployedConfig(settings)),
    };
    const container = {
      image,
      command: ['node', SOURCE_MAPS_FLAG, `${MOUNT}/${bundle.name}`],
      env: Object.entries(variables).map(([name, value]) => ({ name, value })),
      volumeMounts: [{ name: 'deploy', mountPath: MOUNT }],
      resources: { limits: { cpu: '1', memory: '1Gi' }, cpuIdle: false },
      startupProbe: { ...HEALTH, periodSeconds: 5, failureThreshold: 24 },
      livenessProbe: { ...HEALTH, periodSeconds: 30, failureThreshold: 4 },
    };
    new CloudRunV2Service(this, 'worker', {
      name: snowplowNames(settings).worker,
      location: region,
      ingress: 'INGRESS_TRAFFIC_INTERNAL_ONLY',
      deletionProtection: false,
      template: {
        serviceAccount: account.email,
        executionEnvironment: 'EXECUTION_ENVIRONMENT_GEN2',
        scaling: { minInstanceCount: 1, maxInstanceCount: 1 },
        volumes: [{ name: 'deploy', gcs: { bucket: bundle.bucket, readOnly: true } }],
        containers: [container],
        ...(vpcConnector && { vpcAccess: { connector: vpcConnector, egress: 'ALL_TRAFFIC' } }),
      },
      dependsOn: [ready, ...needs],
      // Provider 6 reads back the service's own scaling, and would plan its removal for ever.
      lifecycle: { ignoreChanges: ['scaling'] },
    });
  }
}

export const snowplowConstructs: KindConstructs<Snowplow, SnowplowRuntime> = {
  logAlerts: {
    'Loader behind': LOG_LINES.loaderBehind,
    'Bad rows': LOG_LINES.badRows,
    'Rows rejected': LOG_LINES.rowsRejected,
  },
  addRuntime: (stack, config) => new SnowplowRuntime(stack, 'runtime', config),
  addPipeline: (stack, id, props) => new SnowplowLoader(stack, id, props),
};
