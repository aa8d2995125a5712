import { isRecord, type JsonRow } from '../core/json.ts';

// Where a union's branches would look alike, a record names its branch in `@type`, and any other
// value is wrapped as {"@type", "@value"}. Paths see through that, so a new branch moves no field.

export const BRANCH_KEY = '@type';
export const VALUE_KEY = '@value';

export const isWrapped = (value: unknown): value is JsonRow & Record<typeof VALUE_KEY, unknown> =>
  isRecord(value) && Object.hasOwn(value, VALUE_KEY) && Object.hasOwn(value, BRANCH_KEY);

export const unwrapped = (value: unknown): unknown => (isWrapped(value) ? value[VALUE_KEY] : value);
