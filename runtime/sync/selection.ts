import { z } from 'zod';
import { type Sync, sourceName } from '../../model/kinds/sync/settings.ts';
import { digestOf } from '../core/digest.ts';
import { FirnError } from '../core/errors.ts';
import type { Field } from '../ports/source.ts';
import type { LedgerEntry } from '../staged/ledger.ts';
import {
  type Flattening,
  flatten,
  isSelected,
  type SyncColumn,
  selectFields,
  UNTYPED,
} from './columns.ts';

const fieldSchema: z.ZodType<Field> = z.object({
  name: z.string(),
  type: z.string(),
  repeated: z.boolean(),
  fields: z.array(z.lazy(() => fieldSchema)),
  digits: z.object({ precision: z.number(), scale: z.number() }).optional(),
});

const selectionSchema = z.object({
  /** A digest of the settings that decide what is synced. */
  definition: z.string(),
  /** Absent until a Legacy SQL view is copied, since nothing else tells its schema. */
  fields: z.array(fieldSchema).optional(),
  /** The source has no rows to tell its fields by, so they are those of the sync before. */
  emptied: z.boolean().optional(),
  flatten: z.boolean(),
  force: z.boolean(),
  copy: z.object({ table: z.string(), bytesBilled: z.number() }).optional(),
});
/** A sync's `marks.own`. It fixes what each position in a run's files means, whatever changes. */
export type FieldSelection = z.output<typeof selectionSchema>;

export const parseSelection = (own: unknown): FieldSelection => selectionSchema.parse(own);

export const flatteningOf = (selection: FieldSelection): Flattening => ({
  ...flatten(selection.fields ?? [], selection.flatten),
  emptied: selection.emptied,
});

/** False only if neither `fields` nor the filter can mean this top-level field. */
export const mayRead = ({ fields, filter }: Sync, name: string): boolean =>
  isSelected(name, fields) ||
  fields?.some((path) => isSelected(path, [name])) ||
  (filter?.toLowerCase().includes(name.toLowerCase()) ?? false);

export function settingsDigest(settings: Sync): string {
  const { source, fields, filter, flatten, maxRows, maxBytes } = settings;
  return digestOf([source, fields, filter, flatten, maxRows, maxBytes]);
}

const typeName = ({ type, scale }: SyncColumn) => (scale ? `${type} of scale ${scale}` : type);

const isJson = ({ type }: SyncColumn) => type === 'JSON' || type === 'VARIANT';

/** The columns that the sink would lose or retype, other than those that the config has dropped. */
function losses(settings: Sync, before: FieldSelection, columns: readonly SyncColumn[]): string[] {
  const now = new Map(columns.map((column) => [column.name.toLowerCase(), column]));
  const untyped = columns.filter(({ type }) => type === UNTYPED).map(({ name }) => name);
  return flatteningOf(before).columns.flatMap((column) => {
    // Null is a value of every type.
    if (column.type === UNTYPED || isSelected(column.name, untyped)) return [];
    const current = now.get(column.name.toLowerCase());
    if (current) {
      const [was, is] = [typeName(column), typeName(current)];
      const isSame = was === is || (isJson(column) && isJson(current));
      return isSame ? [] : [`${column.name} was ${was} and is now ${is}`];
    }
    const top = column.name.replace(/\..*/, '');
    const isReshaped =
      before.flatten !== settings.flatten && columns.some(({ name }) => isSelected(name, [top]));
    const givenUp = isReshaped || !isSelected(column.name, settings.fields);
    return givenUp ? [] : [`${column.name} is gone`];
  });
}

/** Applies the config to a schema. Throws if that breaks a rule, or would empty a column of the sink. */
export function selectColumns(
  settings: Sync,
  schema: readonly Field[],
  head: LedgerEntry | undefined,
  force: boolean,
): FieldSelection {
  const before = head && parseSelection(head.detail.marks.own);
  const definition = settingsDigest(settings);
  if (before && schema.length === 0)
    return { definition, fields: before.fields, emptied: true, flatten: before.flatten, force };
  const fields = selectFields(schema, settings.fields);
  const selection = { definition, fields, flatten: settings.flatten, force };
  const { columns } = flatteningOf(selection);
  const lost = before && !force ? losses(settings, before, columns) : [];
  if (lost.length === 0) return selection;
  throw new FirnError(
    'refused',
    `the sink keeps its rows, because a column of ${sourceName(settings)} has changed: ${lost.join('; ')}`,
    `copy what you need of the old values, then run \`firn reload ${settings.name} --force\``,
  );
}
