import { TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';

export const PREVENT_DESTROY = { preventDestroy: true } as const;

/** Stops Terraform from reading users' text as a template. */
export const escapeTemplate = (text: string): string => text.replace(/([$%])\{/g, '$1$1{');

/** For what holds data: forbids destroying it, and fixes the address that the lock file knows. */
export function protect<T extends TerraformResource>(resource: T, logicalId: string): T {
  resource.lifecycle = { ...resource.lifecycle, ...PREVENT_DESTROY };
  resource.overrideLogicalId(logicalId);
  return resource;
}

export const addressOf = (resource: TerraformResource): string =>
  `${resource.terraformResourceType}.${resource.friendlyUniqueId}`;

/** Not cdktf's DataResource, which runs Terraform at synth to check its version. */
export function terraformData(scope: Construct, id: string, body: object): TerraformResource {
  const data = new TerraformResource(scope, id, { terraformResourceType: 'terraform_data' });
  for (const [key, value] of Object.entries(body)) data.addOverride(key, value);
  return data;
}

/** Replaces a grant when `resource` is replaced, which loses it. A refresh notices any other loss. */
export const replacedWith = (resource: TerraformResource) => ({
  replaceTriggeredBy: [`${addressOf(resource)}.id`],
});

/**
 * For what must be made again when `resource` is, or when one of `others` changes, and cannot notice
 * that by itself. An object that was dropped outside Terraform is planned as a creation, which fires
 * no `replace_triggered_by`; but its id is then unknown, which replaces a `terraform_data`.
 */
export function recreatedWith(resource: TerraformResource, ...others: string[]): string[] {
  const trigger = terraformData(resource, 'trigger', {
    triggers_replace: [resource.getStringAttribute('id'), ...others],
  });
  return [`${addressOf(resource)}.id`, addressOf(trigger)];
}

export const resourcesIn = (scope: Construct): TerraformResource[] =>
  scope.node.findAll().filter(TerraformResource.isTerraformResource);
