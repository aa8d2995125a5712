import { TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { FirnStack } from './firn-stack.ts';

/** The construct at `ids` below `scope`; an empty one where there is none. */
export const constructAt = (scope: Construct, ...ids: string[]): Construct =>
  ids.reduce((parent, id) => parent.node.tryFindChild(id) ?? new Construct(parent, id), scope);

/**
 * Stands where a resource of `type` would be made. If an earlier deploy made one, Terraform forgets
 * it and does not destroy it; if not, nothing happens.
 */
export function unmanage(scope: Construct, id: string, type: { tfResourceType: string }): void {
  const stack = TerraformStack.of(scope);
  if (!(stack instanceof FirnStack)) throw new Error(`${scope.node.path} is in no stack of Firn's`);
  stack.forgetResource(`${type.tfResourceType}.${stack.getLogicalId(constructAt(scope, id).node)}`);
}
