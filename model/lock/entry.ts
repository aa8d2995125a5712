import { z } from 'zod';
import type { ObjectName } from '../names.ts';

/** Something that holds data, or says where data is. The lock file is a list of these. */
export const lockEntrySchema = z.strictObject({
  /** What `firn forget` calls it. */
  owner: z.string(),
  /** The thing in the user's terms. If this text changes, the thing would be replaced. */
  what: z.string(),
  /** Absent for a setting, which no one resource stands for. */
  resource: z
    .strictObject({ stack: z.string(), address: z.string(), importId: z.string() })
    .optional(),
});
export type LockEntry = z.output<typeof lockEntrySchema>;

/** The `terraform_data` in each stack whose instances are named after the lock's entries, by their `what`. */
export const DATA_GUARD = 'holds_data';
export const stackGuardKey = (stack: string): string => `stack ${stack}`;

/** A table's Terraform id is its name, so no rearranging of constructs can drop one. */
export const tableLogicalId = (table: ObjectName): string => table[2].toLowerCase();

export const tableEntry = (owner: string, stack: string, name: ObjectName): LockEntry => ({
  owner,
  what: `table ${name.join('.')}`,
  resource: { stack, address: `snowflake_table.${tableLogicalId(name)}`, importId: name.join('|') },
});
