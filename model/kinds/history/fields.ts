import { z } from 'zod';
import * as value from '../../config/values.ts';

// Columns, filters and field lists all name a part of a message in the same way.

export const eventPath = value.matching(
  /^[^.]+(?:\.[^.]+)*$/,
  'is not a path; write it with dots, such as user.id',
);

export const fieldSource = z.enum(['value', 'key', 'header', 'envelope'], {
  error: 'is not a part of a message; write value, key, header or envelope',
});
export type FieldSource = z.output<typeof fieldSource>;

/** As a header's name it means all headers, and in a field list any key of an object. */
export const WILDCARD = '*';

export interface Field {
  readonly from: FieldSource;
  /** Absent for the whole key. */
  readonly path: string | undefined;
}

const fieldKeys = { from: fieldSource.optional(), path: eventPath.optional() };
type WrittenField = string | { from?: FieldSource | undefined; path?: string | undefined };

const hasPath = ({ from, path }: Exclude<WrittenField, string>) =>
  from === 'key' || path !== undefined;
const NO_PATH = { path: ['path'], error: "is missing; give the field's path or the header's name" };

export const fieldOf = (written: WrittenField): Field =>
  typeof written === 'string'
    ? { from: 'value', path: written }
    : { from: written.from ?? 'value', path: written.path };

export const fieldName = ({ from, path }: Field): string =>
  from === 'value' ? `${path}` : [`the ${from}`, path].filter(Boolean).join(' ');

export const listedField = z.union(
  [eventPath, z.strictObject(fieldKeys).refine(hasPath, NO_PATH)],
  {
    error:
      'is not a field; write a path such as user.email, or { from: key }, or { from: header, path: name }',
  },
);

const NOT_A_VALUE =
  'is not a value to compare with; write text, true or false, or a number, in quotes if it has over 15 digits';
const comparedValues = z
  .array(
    z.union(
      [
        z.string(),
        z.boolean(),
        z.number().refine((number) => Math.abs(number) <= Number.MAX_SAFE_INTEGER, NOT_A_VALUE),
      ],
      { error: NOT_A_VALUE },
    ),
    { error: 'is not a list; write the values in brackets, such as [login, logout]' },
  )
  .min(1, 'is empty; list a value');

export const condition = z
  .strictObject({
    ...fieldKeys,
    in: comparedValues.optional().describe('Keeps an event whose field has one of these values.'),
    notIn: comparedValues.optional().describe('Keeps an event whose field has none of them.'),
    exists: value.flag.optional().describe('Keeps an event that has the field, or that lacks it.'),
  })
  .refine(hasPath, NO_PATH)
  .refine(
    (it) => [it.in, it.notIn, it.exists].filter((test) => test !== undefined).length === 1,
    'needs one test; give it one of in, notIn and exists',
  );
export type Condition = z.output<typeof condition>;

export interface FieldLists {
  readonly excludeFields?: readonly WrittenField[] | undefined;
  readonly hashFields?: readonly WrittenField[] | undefined;
}

/** The entries that apply to one part. A key that is a record repeats fields of the value. */
export const listedIn = (entries: readonly WrittenField[] = [], part: FieldSource): Field[] =>
  entries.map(fieldOf).filter(({ from }) => from === part || (from === 'value' && part === 'key'));

function isWithin(field: Field, entry: Field): boolean {
  const steps = field.path?.toLowerCase().split('.') ?? [];
  const listed = entry.path?.toLowerCase().split('.') ?? [];
  return (
    listed.length <= steps.length && listed.every((it, at) => it === WILDCARD || it === steps[at])
  );
}

/** What the lists do to all of a field. One that both name is left out. */
export function actionOn(lists: FieldLists, field: Field): 'exclude' | 'hash' | undefined {
  const isIn = (entries: FieldLists['hashFields']) =>
    listedIn(entries, field.from).some((entry) => isWithin(field, entry));
  if (isIn(lists.excludeFields)) return 'exclude';
  return isIn(lists.hashFields) ? 'hash' : undefined;
}

export const hasFieldLists = ({ excludeFields = [], hashFields = [] }: FieldLists): boolean =>
  excludeFields.length + hashFields.length > 0;
