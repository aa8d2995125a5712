import { CloudSchedulerJob } from '@cdktf/provider-google/lib/cloud-scheduler-job/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { KINDS, type PipelineKind } from '../../model/kinds/index.ts';
import type { PipelineSettings } from '../../model/kinds/kind.ts';
import { googleNames } from '../../model/names.ts';
import { firstWakeMinute } from '../../model/schedule.ts';
import { FUNCTION_TIMEOUT_MS, SECOND_MS, WAKE_MINUTES } from '../../model/time.ts';
import type { Alerts } from './alerts.ts';
import { settingsObject } from './deployed.ts';

export interface WakeUpProps {
  readonly kind: PipelineKind;
  /** The pipeline's resolved config, which the function reads on every wake-up. */
  readonly settings: PipelineSettings;
  readonly alerts: Alerts | undefined;
  /** Default: once in each tick, in time for it. */
  readonly everyMinutes?: number;
  /** What must exist before the first wake-up. */
  readonly after: TerraformResource[];
}

/** A pipeline's config object, and unless its schedule is external, the Scheduler job that wakes it. */
export class WakeUp extends Construct {
  readonly config: TerraformResource;

  constructor(scope: Construct, id: string, props: WakeUpProps) {
    super(scope, id);
    const { kind, settings, alerts, everyMinutes } = props;
    const { deployment } = settings;
    const pipeline = KINDS[kind].nameOf(settings);
    const names = googleNames(deployment);

    const config = settingsObject(this, kind, settings);
    this.config = config;

    if (settings.schedule === 'external') return;

    const url = names.functionUrl(kind);
    new CloudSchedulerJob(this, 'job', {
      name: names.schedulerJob(kind, pipeline),
      region: deployment.google.schedulerRegion,
      schedule: `${firstWakeMinute(pipeline, everyMinutes)}-59/${everyMinutes ?? WAKE_MINUTES} * * * *`,
      timeZone: 'Etc/UTC',
      attemptDeadline: `${FUNCTION_TIMEOUT_MS / SECOND_MS}s`,
      httpTarget: {
        uri: url,
        httpMethod: 'POST',
        headers: { 'Content-Type': 'application/json' },
        body: Buffer.from(JSON.stringify({ pipeline })).toString('base64'),
        oidcToken: { serviceAccountEmail: names.account('wake').email, audience: url },
      },
      dependsOn: [config, ...props.after],
      // Provider 6 reads back an Authorization header, and would plan its removal for ever.
      lifecycle: { ignoreChanges: ['http_target[0].headers'] },
    });
    alerts?.onSilenceOf(scope, pipeline);
  }
}
