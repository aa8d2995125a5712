import { CloudRunServiceIamMember } from '@cdktf/provider-google/lib/cloud-run-service-iam-member/index.js';
import { Cloudfunctions2Function } from '@cdktf/provider-google/lib/cloudfunctions2-function/index.js';
import type { ServiceAccount } from '@cdktf/provider-google/lib/service-account/index.js';
import { Construct } from 'constructs';
import type { Config } from '../../model/config/schema.ts';
import type { PipelineKind } from '../../model/kinds/index.ts';
import { googleNames } from '../../model/names.ts';
import { pipelinesOf } from '../../model/pipelines.ts';
import { FUNCTION_TIMEOUT_MS, SECOND_MS } from '../../model/time.ts';
import { bundleObject, runtimeVariables, SOURCE_MAPS_FLAG } from './deployed.ts';
import { runtimeAccount } from './runtime-account.ts';

const MAX_INSTANCES = 20;

export interface RuntimeFunctionProps {
  readonly config: Config;
  readonly kind: PipelineKind;
  /** How many wake-ups one instance serves at once. */
  readonly concurrency: number;
  /** How many more instances its runs may call at once. Default: none. */
  readonly calledInstances?: number;
}

/** A pipeline kind's function and the account it runs as, from the prebuilt bundle. */
export class RuntimeFunction extends Construct {
  readonly account: ServiceAccount;
  readonly invoker: CloudRunServiceIamMember;

  constructor(scope: Construct, id: string, props: RuntimeFunctionProps) {
    super(scope, id);
    const { config, kind, concurrency, calledInstances = 0 } = props;
    const names = googleNames(config);
    const { project, region, vpcConnector } = config.google;

    this.account = runtimeAccount(this, config, kind);
    const bundle = bundleObject(this, config, kind, 'zip');

    const deployed = new Cloudfunctions2Function(this, 'function', {
      name: names.function(kind),
      location: region,
      buildConfig: {
        runtime: 'nodejs24',
        entryPoint: 'wake',
        serviceAccount: `projects/${project}/serviceAccounts/${names.account('build').email}`,
        environmentVariables: { GOOGLE_NODE_RUN_SCRIPTS: '' },
        source: { storageSource: { bucket: bundle.bucket, object: bundle.name } },
      },
      serviceConfig: {
        serviceAccountEmail: this.account.email,
        timeoutSeconds: FUNCTION_TIMEOUT_MS / SECOND_MS,
        availableMemory: '1Gi',
        availableCpu: '1',
        maxInstanceRequestConcurrency: concurrency,
        maxInstanceCount: MAX_INSTANCES + calledInstances,
        // All traffic, so that Snowflake sees the address of the network's NAT.
        ...(vpcConnector && { vpcConnector, vpcConnectorEgressSettings: 'ALL_TRAFFIC' }),
        environmentVariables: { ...runtimeVariables(config), NODE_OPTIONS: SOURCE_MAPS_FLAG },
      },
    });
    const mayInvoke = (grantId: string, member: string) =>
      new CloudRunServiceIamMember(this, grantId, {
        location: region,
        service: deployed.name,
        role: 'roles/run.invoker',
        member,
      });
    this.invoker = mayInvoke('invoker', `serviceAccount:${names.account('wake').email}`);
    if (calledInstances > 0) mayInvoke('invoker-itself', this.account.member);
    if (pipelinesOf(config, [kind]).some(({ settings }) => settings.schedule === 'external'))
      for (const member of new Set(config.operators)) mayInvoke(`invoker-${member}`, member);
  }
}
