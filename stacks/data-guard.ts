import type { Construct } from 'constructs';
import { UsageError } from '../model/errors.ts';
import { DATA_GUARD, stackGuardKey } from '../model/lock/entry.ts';
import type { Lock } from '../model/lock/lock.ts';
import { FOUNDATION_STACK } from '../model/names.ts';
import type { FirnStack } from './shared/firn-stack.ts';
import { protect, resourcesIn, terraformData } from './shared/terraform.ts';

/**
 * Has Terraform itself refuse a plan that lacks something which held data at the last deploy, as
 * after `git revert`. A resource's own `prevent_destroy` goes when its block does. This block always
 * stays, with an instance for each such thing, and one that is forgotten keeps its instance.
 */
export function guardData(stacks: readonly FirnStack[], lock: Lock): void {
  for (const stack of stacks) {
    const { id } = stack.node;
    // A stack that is no longer synthesised is never planned, so the foundation answers for it.
    const stackKeys = (id === FOUNDATION_STACK ? stacks : [stack]).map(({ node }) =>
      stackGuardKey(node.id),
    );
    const here = [...lock.holdings, ...lock.forgotten].filter(
      ({ resource }) => resource?.stack === id,
    );
    const keys = [...stackKeys, ...here.map(({ what }) => what)];
    const guard = terraformData(stack, 'data-guard', {
      for_each: Object.fromEntries(keys.map((key) => [key, true])),
      // So that a first deploy which fails leaves no guard of what it never made.
      depends_on: lock.holdings.flatMap(({ resource }) =>
        resource?.stack === id ? resource.address : [],
      ),
    });
    protect(guard, DATA_GUARD);
  }
}

/** Lifts every protection, for `cdktf destroy`, if FIRN_DESTROY_DATA names the deployment. */
export function allowDestroyIfAsked(scope: Construct, deployment: string): void {
  const named = process.env.FIRN_DESTROY_DATA;
  if (!named) return;
  if (named !== deployment) {
    throw new UsageError(
      `FIRN_DESTROY_DATA is "${named}", and this deployment is ${deployment}; unset the variable, or name the right config`,
    );
  }
  for (const resource of resourcesIn(scope)) {
    if (!resource.lifecycle?.preventDestroy) continue;
    resource.lifecycle = { ...resource.lifecycle, preventDestroy: false };
    const type = resource.terraformResourceType;
    if (type === 'google_storage_bucket') resource.addOverride('force_destroy', true);
    if (type === 'google_bigquery_table') resource.addOverride('deletion_protection', false);
    // A reload may have left a table of its own in the dataset.
    if (type === 'google_bigquery_dataset')
      resource.addOverride('delete_contents_on_destroy', true);
  }
}
