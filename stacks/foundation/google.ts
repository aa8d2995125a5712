import {
  ProjectIamMember,
  type ProjectIamMemberCondition,
} from '@cdktf/provider-google/lib/project-iam-member/index.js';
import { ProjectService } from '@cdktf/provider-google/lib/project-service/index.js';
import { ServiceAccount } from '@cdktf/provider-google/lib/service-account/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { Config } from '../../model/config/schema.ts';
import { googleNames } from '../../model/names.ts';
import { kindApis, usesSecrets } from '../../model/pipelines.ts';
import { privateBucket } from '../shared/buckets.ts';
import { protect } from '../shared/terraform.ts';

const APIS = [
  'artifactregistry',
  'bigquery',
  'cloudbuild',
  'cloudfunctions',
  'cloudresourcemanager',
  'cloudscheduler',
  'iam',
  'iamcredentials',
  'logging',
  'monitoring',
  'pubsub',
  'run',
  'storage',
];

/** Where Cloud Build finds its copy of a function's source. */
const BUILD_BUCKETS = ['gcf-v2-sources-', 'gcf-v2-uploads-', 'run-sources-'];

/** The APIs, buckets and accounts that every pipeline needs. */
export class GoogleFoundation extends Construct {
  /** The APIs of every deployment. Waiting for one that is enabled later would replace a grant. */
  readonly apis: TerraformResource[];
  readonly grants: TerraformResource[];

  constructor(scope: Construct, id: string, config: Config) {
    super(scope, id);
    const names = googleNames(config);
    const { project, region } = config.google;

    const enable = (api: string) =>
      new ProjectService(this, `api-${api}`, {
        service: `${api}.googleapis.com`,
        disableOnDestroy: false,
      });
    this.apis = APIS.map(enable);
    if (usesSecrets(config)) enable('secretmanager');
    for (const api of kindApis(config)) enable(api);
    const dependsOn = this.apis;

    privateBucket(this, 'deploy', {
      name: names.deployBucket,
      location: region,
      forceDestroy: true,
      dependsOn,
    });
    const state = { name: names.stateBucket, location: region, dependsOn };
    protect(privateBucket(this, 'state', state), 'state');

    const account = (purpose: 'wake' | 'build', displayName: string) =>
      new ServiceAccount(this, purpose, {
        accountId: names.account(purpose).id,
        displayName,
        dependsOn,
      });
    account('wake', 'Firn: Scheduler calls the functions as this');
    const { member } = account('build', 'Firn: builds the functions');
    const grant = (id: string, role: string, condition?: ProjectIamMemberCondition) =>
      new ProjectIamMember(this, id, { project, member, role, condition });
    this.grants = [
      grant('build-logs', 'roles/logging.logWriter'),
      grant('build-images', 'roles/artifactregistry.writer'),
      grant('build-sources', 'roles/storage.objectViewer', {
        title: 'Function sources only',
        expression: BUILD_BUCKETS.map(
          (prefix) => `resource.name.startsWith("projects/_/buckets/${prefix}")`,
        ).join(' || '),
      }),
    ];
  }
}
