import { DataGoogleProject } from '@cdktf/provider-google/lib/data-google-project/index.js';
import { ProjectIamCustomRole } from '@cdktf/provider-google/lib/project-iam-custom-role/index.js';
import { ProjectIamMember } from '@cdktf/provider-google/lib/project-iam-member/index.js';
import { ServiceAccount } from '@cdktf/provider-google/lib/service-account/index.js';
import { ServiceAccountIamMember } from '@cdktf/provider-google/lib/service-account-iam-member/index.js';
import { TimeProvider } from '@cdktf/provider-time/lib/provider/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { Config } from '../../model/config/schema.ts';
import { transferAgent } from '../../model/kinds/history/settings.ts';
import { googleNames } from '../../model/names.ts';
import { kafkaSecrets } from '../../model/pipelines.ts';
import { grantKafkaSecrets } from '../shared/runtime-account.ts';
import { RuntimeFunction } from '../shared/runtime-function.ts';
import { resourcesIn } from '../shared/terraform.ts';

/** The consumer's function, and the account that transfers run as, which all history pipelines share. */
export class HistoryRuntime extends Construct {
  readonly consumer: ServiceAccount;
  readonly transfer: ServiceAccount;
  /** What a transfer and a wake-up wait for. */
  readonly ready: TerraformResource[];

  constructor(scope: Construct, id: string, config: Config) {
    super(scope, id);
    const names = googleNames(config);
    const { project } = config.google;
    new TimeProvider(this, 'time');

    // A consumer holds a batch in memory, so it has an instance to itself.
    const calledInstances = config.history.reduce((sum, it) => sum + (it.consumers ?? 1) - 1, 0);
    const props = { config, kind: 'history', concurrency: 1, calledInstances } as const;
    this.consumer = new RuntimeFunction(this, 'function', props).account;
    this.transfer = new ServiceAccount(this, 'transfer', {
      accountId: names.account('transfer').id,
      displayName: 'Firn: Data Transfer reads the archives as this',
    });
    const { number } = new DataGoogleProject(this, 'project', { dependsOn: [this.transfer] });
    const onTransferAccount = (id: string, role: string, member: string) =>
      new ServiceAccountIamMember(this, id, { serviceAccountId: this.transfer.name, role, member });
    const agent = transferAgent(number);
    onTransferAccount('agent', 'roles/iam.serviceAccountTokenCreator', agent);
    // Changing a transfer, as a reload does, counts as acting as its account.
    onTransferAccount('act-as', 'roles/iam.serviceAccountUser', this.consumer.member);

    // The one predefined role that may pause a transfer is BigQuery Admin.
    const transfers = new ProjectIamCustomRole(this, 'transfers-role', {
      roleId: names.customRole('transfers'),
      title: 'Firn: watches and pauses transfers',
      permissions: ['bigquery.transfers.get', 'bigquery.transfers.update'],
    });
    const { member } = this.consumer;
    new ProjectIamMember(this, 'transfers', { project, member, role: transfers.name });
    for (const account of [this.consumer, this.transfer]) {
      const role = 'roles/bigquery.jobUser';
      new ProjectIamMember(account, 'jobs', { project, role, member: account.member });
    }
    grantKafkaSecrets(this, this.consumer, kafkaSecrets(config, ['history']));
    this.ready = resourcesIn(this);
  }
}
