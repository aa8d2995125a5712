import { Lazy, type TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { resourcesIn } from './shared/terraform.ts';

// A provider resets whatever it reads back and the stack does not set. Firn leaves that alone:
// what it does not set belongs to the account's administrators.

/** Grants and statements have no settings of their own. */
const SNOWFLAKE_OBJECT = /^snowflake_(?!grant_|execute$)/;
const NOT_SETTINGS = ['id', 'timeouts'];
/** OpenTofu warns of each that is named. */
const DEPRECATED = /^snowflake_notification_integration\.(?:type|direction|aws_sqs_\w+)$/;

/** Listed by name, since on Google's resources an absent setting often matters, such as a lifecycle rule. */
const GOOGLE_SETTINGS: Readonly<Record<string, readonly string[]>> = {
  google_service_account: ['description', 'disabled'],
  google_storage_bucket: ['encryption', 'logging', 'retention_policy', 'versioning'],
  google_pubsub_topic: ['kms_key_name'],
  google_bigquery_dataset: ['default_encryption_configuration', 'description', 'friendly_name'],
  google_bigquery_table: ['clustering', 'description', 'encryption_configuration', 'friendly_name'],
};

/** Set when the resource is made, and left alone from then on, since a change would replace it. */
const SET_ONCE = ['google_bigquery_table.encryption_configuration'];

function unsetSettings(resource: TerraformResource): string[] {
  // biome-ignore lint/complexity/useLiteralKeys: protected, and the only list of a binding's attributes
  const attributes = { ...resource['synthesizeAttributes'](), ...resource['rawOverrides'] };
  const type = resource.terraformResourceType;
  const settings = GOOGLE_SETTINGS[type] ?? Object.keys(attributes);
  const unset = settings.filter(
    (key) =>
      (attributes[key] === undefined || SET_ONCE.includes(`${type}.${key}`)) &&
      !NOT_SETTINGS.includes(key) &&
      !DEPRECATED.test(`${type}.${key}`),
  );
  // Terraform takes no wildcard here. The columns' names and types stay Firn's.
  const columns: unknown[] = Array.isArray(attributes.column) ? attributes.column : [];
  const ofColumns = columns.flatMap((_, at) =>
    ['comment', 'masking_policy'].map((key) => `column[${at}].${key}`),
  );
  return [...unset, ...ofColumns];
}

/** Has later deploys keep what an administrator sets on the resources that `scope` has now. */
export function keepAdministratorsSettings(scope: Construct): void {
  for (const resource of resourcesIn(scope)) {
    const type = resource.terraformResourceType;
    if (!SNOWFLAKE_OBJECT.test(type) && !GOOGLE_SETTINGS[type]) continue;
    // Decided at synth, so that what a team's own app sets on the resource is managed.
    const own = resource.lifecycle?.ignoreChanges ?? [];
    if (own === 'all') continue;
    const ignoreChanges = Lazy.listValue({ produce: () => [...own, ...unsetSettings(resource)] });
    resource.lifecycle = { ...resource.lifecycle, ignoreChanges };
  }
}
