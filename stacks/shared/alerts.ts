import { LoggingMetric } from '@cdktf/provider-google/lib/logging-metric/index.js';
import { MonitoringAlertPolicy } from '@cdktf/provider-google/lib/monitoring-alert-policy/index.js';
import { MonitoringNotificationChannel } from '@cdktf/provider-google/lib/monitoring-notification-channel/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { PipelineKind } from '../../model/kinds/index.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { type Deployment, googleNames } from '../../model/names.ts';
import { SECOND_MS } from '../../model/time.ts';

const IN_CLOUD_RUN = 'resource.type="cloud_run_revision"';
const lineIs = (line: string) => `jsonPayload.message="${line}"`;

function logAlerts(titledLines: Readonly<Record<string, string>>) {
  const own = Object.entries(titledLines);
  // By severity, so that a crash or a timeout counts too.
  const errors = [
    `(severity>=ERROR OR ${lineIs(LOG_LINES.held)})`,
    ...own.map(([, line]) => `NOT ${lineIs(line)}`),
  ];
  return [
    { title: 'Errors', filter: errors.join(' AND '), atMostEvery: '3600s' },
    ...own.map(([title, line]) => ({ title, filter: lineIs(line), atMostEvery: '21600s' })),
  ];
}

/** Counts wake-ups by pipeline. It is the foundation's, since a new metric takes minutes to appear. */
export const wakeUpMetric = (scope: Construct, deployment: Deployment, apis: TerraformResource[]) =>
  new LoggingMetric(scope, 'wake-ups', {
    name: googleNames(deployment).wakeUpMetric,
    filter: `${IN_CLOUD_RUN} AND jsonPayload.deployment="${deployment.name}" AND ${lineIs(LOG_LINES.wokeUp)}`,
    metricDescriptor: { metricKind: 'DELTA', valueType: 'INT64', labels: [{ key: 'pipeline' }] },
    labelExtractors: { pipeline: 'EXTRACT(jsonPayload.pipeline)' },
    dependsOn: apis,
  });

export interface AlertsProps {
  readonly deployment: Deployment;
  /** E-mail addresses, or the names of existing channels. */
  readonly channels: readonly string[];
}

/** One stack's notification channels, and the policies that use them. */
export class Alerts extends Construct {
  readonly #deployment: Deployment;
  readonly #channels: string[];

  constructor(scope: Construct, id: string, { deployment, channels }: AlertsProps) {
    super(scope, id);
    this.#deployment = deployment;
    this.#channels = [...new Set(channels)].map((channel) =>
      channel.includes('@')
        ? new MonitoringNotificationChannel(this, channel, {
            type: 'email',
            displayName: `Firn ${deployment.name}: ${channel}`,
            labels: { email_address: channel },
          }).name
        : channel,
    );
  }

  #policy(title: string, subject: string) {
    return {
      displayName: `Firn ${this.#deployment.name} ${subject}: ${title}`,
      combiner: 'OR',
      notificationChannels: this.#channels,
      documentation: {
        content: `Run \`firn status\`, and see "${title}" in Firn's docs/runbook.md.`,
      },
    };
  }

  onLogsOf(kind: PipelineKind, services: string[], lines: Record<string, string>): void {
    const service = `resource.labels.service_name=(${services.map((name) => `"${name}"`).join(' OR ')})`;
    for (const { title, filter, atMostEvery } of logAlerts(lines)) {
      const conditionMatchedLog = {
        filter: `${IN_CLOUD_RUN} AND ${service} AND ${filter}`,
        labelExtractors: { pipeline: 'EXTRACT(jsonPayload.pipeline)' },
      };
      new MonitoringAlertPolicy(this, title, {
        ...this.#policy(title, kind),
        conditions: [{ displayName: title, conditionMatchedLog }],
        alertStrategy: { notificationRateLimit: { period: atMostEvery } },
      });
    }
  }

  /** A pipeline that has never woken has no data for `onSilenceOf`, but Scheduler logs each failure. */
  onFailedWakeUpsOf(kind: PipelineKind): void {
    const title = 'Wake-up failed';
    const jobs = googleNames(this.#deployment).schedulerJob(kind, '');
    const conditionMatchedLog = {
      filter: `resource.type="cloud_scheduler_job" AND resource.labels.job_id=~"^${jobs}" AND severity>=ERROR`,
      labelExtractors: { job: 'EXTRACT(resource.labels.job_id)' },
    };
    new MonitoringAlertPolicy(this, title, {
      ...this.#policy(title, kind),
      conditions: [{ displayName: title, conditionMatchedLog }],
      alertStrategy: { notificationRateLimit: { period: '21600s' } },
    });
  }

  /** Alerts on Pub/Sub's own measure of the backlog, which holds even if the worker gets nothing. */
  onBacklogOf(scope: Construct, pipeline: string, subscription: string, ageMs: number): void {
    const title = 'Loader behind';
    const metric = 'pubsub.googleapis.com/subscription/oldest_unacked_message_age';
    const conditionThreshold = {
      filter: `metric.type="${metric}" AND resource.type="pubsub_subscription" AND resource.labels.subscription_id="${subscription}"`,
      aggregations: [{ alignmentPeriod: '300s', perSeriesAligner: 'ALIGN_MAX' }],
      comparison: 'COMPARISON_GT',
      thresholdValue: ageMs / SECOND_MS,
      duration: '300s',
    };
    new MonitoringAlertPolicy(scope, 'backlog', {
      ...this.#policy(title, pipeline),
      conditions: [{ displayName: title, conditionThreshold }],
    });
  }

  /** Alerts when wake-ups stop. The policy is in `scope`, so that it goes when its pipeline does. */
  onSilenceOf(scope: Construct, pipeline: string): void {
    const title = 'Runtime silent';
    const metric = `logging.googleapis.com/user/${googleNames(this.#deployment).wakeUpMetric}`;
    const conditionThreshold = {
      filter: `metric.type="${metric}" AND ${IN_CLOUD_RUN} AND metric.labels.pipeline="${pipeline}"`,
      // An hour is two of the longest wake-ups.
      aggregations: [
        {
          alignmentPeriod: '3600s',
          perSeriesAligner: 'ALIGN_SUM',
          crossSeriesReducer: 'REDUCE_SUM',
        },
      ],
      comparison: 'COMPARISON_LT',
      thresholdValue: 1,
      duration: '900s',
      evaluationMissingData: 'EVALUATION_MISSING_DATA_ACTIVE',
    };
    new MonitoringAlertPolicy(scope, 'silent', {
      ...this.#policy(title, pipeline),
      conditions: [{ displayName: title, conditionThreshold }],
    });
  }
}
