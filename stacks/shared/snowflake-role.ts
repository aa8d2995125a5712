import { AccountRole } from '@cdktf/provider-snowflake/lib/account-role/index.js';
import { GrantAccountRole } from '@cdktf/provider-snowflake/lib/grant-account-role/index.js';
import { GrantPrivilegesToAccountRole } from '@cdktf/provider-snowflake/lib/grant-privileges-to-account-role/index.js';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import { SHARED_GRANT_IDS, type SharedGrant } from '../../model/access/privileges.ts';
import { type Deployment, snowflakeOf } from '../../model/names.ts';
import { unmanage } from './unmanage.ts';

export interface SnowflakeRoleProps {
  readonly deployment: Deployment;
  readonly name: string;
  readonly grants: readonly SharedGrant[];
  /**
   * The objects of the grants, if this stack makes them.
   * @default none
   */
  readonly after?: TerraformResource[];
}

/** `scope` is where a `SnowflakeRole` is or was. */
export function unmanageRole(scope: Construct): void {
  unmanage(scope, 'role', AccountRole);
  unmanage(scope, 'sysadmin', GrantAccountRole);
}

export function unmanageGrants(scope: Construct, ids: readonly string[] = SHARED_GRANT_IDS): void {
  for (const id of ids) unmanage(scope, id, GrantPrivilegesToAccountRole);
}

/** A role and its grants on shared objects, but for what the config leaves to another team. */
export class SnowflakeRole extends Construct {
  /** Empty if the role exists already. */
  readonly created: TerraformResource[] = [];

  constructor(
    scope: Construct,
    id: string,
    { deployment, name, grants, after = [] }: SnowflakeRoleProps,
  ) {
    super(scope, id);
    const { existing } = snowflakeOf(deployment);
    if (existing.includes('role')) {
      unmanageRole(this);
    } else {
      const role = new AccountRole(this, 'role', { name });
      // Otherwise not even an administrator could manage the views that the role owns.
      new GrantAccountRole(this, 'sysadmin', { roleName: role.name, parentRoleName: 'SYSADMIN' });
      this.created.push(role);
    }
    if (existing.includes('grants')) {
      unmanageGrants(
        this,
        grants.map((grant) => grant.id),
      );
      return;
    }
    for (const grant of grants) {
      new GrantPrivilegesToAccountRole(this, grant.id, {
        accountRoleName: name,
        privileges: [...grant.privileges],
        ...(grant.type === 'SCHEMA'
          ? { onSchema: { schemaName: grant.name } }
          : { onAccountObject: { objectType: grant.type, objectName: grant.name } }),
        dependsOn: [...this.created, ...after],
      });
    }
  }
}
