import { ProjectIamMember } from '@cdktf/provider-google/lib/project-iam-member/index.js';
import { SecretManagerSecretIamMember } from '@cdktf/provider-google/lib/secret-manager-secret-iam-member/index.js';
import { ServiceAccount } from '@cdktf/provider-google/lib/service-account/index.js';
import { ServiceAccountIamMember } from '@cdktf/provider-google/lib/service-account-iam-member/index.js';
import type { Construct } from 'constructs';
import type { Config } from '../../model/config/schema.ts';
import type { PipelineKind } from '../../model/kinds/index.ts';
import { googleNames } from '../../model/names.ts';
import { kafkaRoles, needsHashKey } from '../../model/pipelines.ts';
import { bucketGrant } from './buckets.ts';
import { grantEventTargets } from './events.ts';

/** The account that a pipeline kind runs as, with what every kind needs. */
export function runtimeAccount(
  scope: Construct,
  config: Config,
  kind: PipelineKind,
): ServiceAccount {
  const names = googleNames(config);
  const account = new ServiceAccount(scope, 'account', {
    accountId: names.account(kind).id,
    displayName: `Firn: runs the ${kind} pipelines`,
  });
  const serviceAccount = account.email;
  bucketGrant(scope, 'state', { bucket: names.stateBucket, role: 'objectUser', serviceAccount });
  bucketGrant(scope, 'config', {
    bucket: names.deployBucket,
    role: 'objectViewer',
    serviceAccount,
  });
  if (needsHashKey(config, [kind])) {
    new SecretManagerSecretIamMember(scope, 'hash-key', {
      secretId: names.hashSecret,
      role: 'roles/secretmanager.secretAccessor',
      member: account.member,
    });
  }
  // Google takes these roles on a whole project, and not on a cluster or a registry.
  for (const role of kafkaRoles(config, kind)) {
    const { project } = config.google;
    new ProjectIamMember(scope, role.replace('roles/', ''), {
      project,
      role,
      member: account.member,
    });
  }
  grantEventTargets(scope, config, account.member);
  for (const member of new Set(config.operators)) {
    new ServiceAccountIamMember(scope, `operator-${member}`, {
      serviceAccountId: account.name,
      role: 'roles/iam.serviceAccountTokenCreator',
      member,
    });
  }
  return account;
}

export function grantKafkaSecrets(
  scope: Construct,
  { member }: ServiceAccount,
  secrets: string[],
): void {
  for (const secretId of secrets) {
    const role = 'roles/secretmanager.secretAccessor';
    new SecretManagerSecretIamMember(scope, `secret-${secretId}`, { secretId, role, member });
  }
}
