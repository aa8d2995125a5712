import type { Config } from '../model/config/schema.ts';
import { kindOfStack, SNOWFLAKE_KINDS } from '../model/kinds/index.ts';
import type { LockEntry } from '../model/lock/entry.ts';
import { FOUNDATION_STACK, snowflakeNames } from '../model/names.ts';
import { snowflakeKinds } from '../model/pipelines.ts';
import { KIND_CONSTRUCTS } from './kinds.ts';
import type { FirnStack } from './shared/firn-stack.ts';
import { SnowflakeRole, unmanageGrants, unmanageRole } from './shared/snowflake-role.ts';
import { constructAt } from './shared/unmanage.ts';

/**
 * A kind's role owns its views and the tables that its runtime made, and dropping the role would
 * revoke what it has granted to readers. It stays in Terraform's care, so that the kind can return.
 */
function keepRoles(stacks: ReadonlyMap<string, FirnStack>, config: Config): void {
  const kinds = SNOWFLAKE_KINDS.filter((kind) => stacks.has(kind));
  // A name from the config serves one kind, and goes to the one that is in use.
  const deployment = {
    ...config,
    snowflake: config.snowflake && {
      ...config.snowflake,
      ...(kinds.length > 1 && { role: undefined }),
    },
  };
  for (const kind of kinds) {
    const stack = stacks.get(kind);
    if (!stack || snowflakeKinds(config).includes(kind)) continue;
    const scope = constructAt(stack, 'runtime', 'snowflake');
    if (config.snowflake) {
      new SnowflakeRole(scope, 'role', {
        deployment,
        name: snowflakeNames(deployment).role(kind),
        grants: [],
      });
    } else {
      unmanageRole(constructAt(scope, 'role'));
    }
    unmanageGrants(constructAt(scope, 'role'));
  }
}

/** Lets readers go on reading what `firn forget` has left behind. */
export function keepForgottenReadable(
  stacks: ReadonlyMap<string, FirnStack>,
  config: Config,
  forgotten: readonly LockEntry[],
): void {
  keepRoles(stacks, config);
  for (const entry of forgotten) {
    const stack = stacks.get(entry.resource?.stack ?? '');
    const kind = stack && kindOfStack(stack.node.id);
    if (kind) KIND_CONSTRUCTS[kind].keepReadable?.(stack, entry);
  }
  const foundation = stacks.get(FOUNDATION_STACK);
  const hadSnowflake = forgotten.some(({ resource }) => resource?.address.startsWith('snowflake_'));
  if (foundation && hadSnowflake && !config.snowflake) {
    const reader = constructAt(foundation, 'foundation', 'snowflake', 'reader');
    unmanageRole(reader);
    unmanageGrants(reader);
  }
}
