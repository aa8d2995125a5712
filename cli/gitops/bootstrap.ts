import { createDeployerSql, deployerGoogleRoles } from '../../model/access/deployer.ts';
import { TRANSFER_API, transferAgentCommands } from '../../model/kinds/history/settings.ts';
import { kindApis, pubsubTopics, sourceDatasets } from '../../model/pipelines.ts';
import type { Repository } from './repository.ts';

const ISSUER = 'https://token.actions.githubusercontent.com';

/** What the pipelines of this config need beyond the roles on the project. */
function pipelineCommands({ config, googleAccount }: Repository): string[] {
  const { project } = config.google;
  const datasetGrants = sourceDatasets(config)
    .filter(({ existingGrant }) => !existingGrant)
    .map(
      ({ project, dataset }) =>
        `bq query --project_id="$project" --use_legacy_sql=false 'GRANT \`roles/bigquery.dataOwner\` ON SCHEMA \`${project}\`.${dataset} TO "serviceAccount:${googleAccount.email}"'`,
    );
  const topicGrants = pubsubTopics(config)
    .filter((topic) => !topic.startsWith(`projects/${project}/`))
    .map(
      (topic) =>
        `gcloud pubsub topics add-iam-policy-binding '${topic}' --member="serviceAccount:$account" --role=roles/pubsub.subscriber >/dev/null`,
    );
  const agent = [
    `number=$(gcloud projects describe "$project" --format='value(projectNumber)')`,
    ...transferAgentCommands(project, '$number'),
  ];
  const section = (comment: string, commands: string[]) =>
    commands.length > 0 ? [`# ${comment}`, ...new Set(commands), ''] : [];
  return [
    ...section(
      "Data Transfer's agent must exist before a deploy can grant to it.",
      kindApis(config).includes(TRANSFER_API) ? agent : [],
    ),
    ...section('To let the runtime read a dataset, the account has to own it.', datasetGrants),
    ...section(
      "To subscribe to another project's topic, the account needs a role on it.",
      topicGrants,
    ),
  ];
}

export function googleBootstrap(repository: Repository, bucket: string): string {
  const { config, environment, subject, googleAccount, providerVariable } = repository;
  const roles = deployerGoogleRoles(config);
  return `#!/usr/bin/env bash
# Run as an owner of the project; running it again is safe. It makes the bucket for Terraform's
# state, and an account that the workflows act as without a key.
# shellcheck disable=SC2016
set -euo pipefail
project=${config.google.project}
account=${googleAccount.email}
pool=${environment}
export CLOUDSDK_CORE_PROJECT=$project

gcloud services enable {cloudresourcemanager,iam,iamcredentials,serviceusage,storage,sts}.googleapis.com

gcloud storage buckets describe gs://${bucket} >/dev/null 2>&1 ||
  gcloud storage buckets create gs://${bucket} --location=${config.google.region} \\
    --uniform-bucket-level-access --public-access-prevention
gcloud storage buckets update gs://${bucket} --versioning

if ! gcloud iam service-accounts describe "$account" >/dev/null 2>&1; then
  gcloud iam service-accounts create ${googleAccount.id} --display-name='Firn: deploys from GitHub'
  sleep 60 # A new account cannot be granted anything at once.
fi
for role in ${roles.join(' ')}; do
  gcloud projects add-iam-policy-binding "$project" --member="serviceAccount:$account" \\
    --role="roles/$role" --condition=None >/dev/null
done

gcloud iam workload-identity-pools describe "$pool" --location=global >/dev/null 2>&1 ||
  gcloud iam workload-identity-pools create "$pool" --location=global
provider=(github --workload-identity-pool="$pool" --location=global)
action=create-oidc
if gcloud iam workload-identity-pools providers describe "\${provider[@]}" >/dev/null 2>&1; then
  action=update-oidc
fi
gcloud iam workload-identity-pools providers "$action" "\${provider[@]}" \\
  --issuer-uri=${ISSUER} --attribute-mapping=google.subject=assertion.sub \\
  --attribute-condition="assertion.sub == '${subject}'"
pool_name=$(gcloud iam workload-identity-pools describe "$pool" --location=global --format='value(name)')
subjects=principal://iam.googleapis.com/$pool_name/subject
gcloud iam service-accounts add-iam-policy-binding "$account" --role=roles/iam.workloadIdentityUser \\
  --member="$subjects/${subject}" >/dev/null
# A repository that was renamed or transferred has left its old subject behind.
members=$(gcloud iam service-accounts get-iam-policy "$account" --flatten='bindings[].members' \\
  --filter='bindings.role=roles/iam.workloadIdentityUser' --format='value(bindings.members)')
for member in $members; do
  if [[ $member == "$subjects/"* && $member != "$subjects/${subject}" ]]; then
    gcloud iam service-accounts remove-iam-policy-binding "$account" \\
      --role=roles/iam.workloadIdentityUser --member="$member" >/dev/null
  fi
done

${pipelineCommands(repository).join('\n')}
echo "In GitHub, create the environment ${environment}, and set the repository variable"
echo "${providerVariable} to $pool_name/providers/github"
`;
}

export function snowflakeBootstrap({
  config,
  subject,
  snowflakeUser,
  snowflakeRole,
}: Repository): string {
  return [
    '-- Run as ACCOUNTADMIN. It makes the role that deploys, and a user that GitHub logs in as without a key.',
    ...createDeployerSql(config, snowflakeRole),
    `CREATE USER IF NOT EXISTS ${snowflakeUser} TYPE = SERVICE;`,
    `ALTER USER ${snowflakeUser} SET WORKLOAD_IDENTITY = (TYPE = OIDC ISSUER = '${ISSUER}' SUBJECT = '${subject}');`,
    `GRANT ROLE ${snowflakeRole} TO USER ${snowflakeUser};`,
    '',
  ].join('\n');
}
