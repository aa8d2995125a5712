import { ProjectIamMember } from '@cdktf/provider-google/lib/project-iam-member/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { Config } from '../../model/config/schema.ts';
import { ga4Properties } from '../../model/kinds/ga4/settings.ts';
import { type RuntimeDependencies, stagedRuntime } from '../shared/staged-runtime.ts';

/** The function and the identities that all GA4 properties share. */
export class Ga4Runtime extends Construct implements RuntimeDependencies {
  readonly ready: TerraformResource[];
  readonly role: TerraformResource[];

  constructor(scope: Construct, id: string, config: Config) {
    super(scope, id);
    const locations = ga4Properties(config).map(({ location }) => location);
    const { account, ready, role } = stagedRuntime(this, config, 'ga4', locations);
    const jobs = new ProjectIamMember(this, 'jobs', {
      project: config.google.project,
      role: 'roles/bigquery.jobUser',
      member: account.member,
    });
    this.role = role;
    this.ready = [...ready, jobs];
  }
}
