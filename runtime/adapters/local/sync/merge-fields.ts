import { FirnError } from '../../../core/errors.ts';
import type { Field } from '../../../ports/source.ts';

/** Lower-cases only ASCII letters, as DuckDB does when it compares names. */
export const foldCase = (name: string): string =>
  name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

export const fieldNamed = (fields: readonly Field[], name: string): Field | undefined =>
  fields.find((it) => it.name === name) ??
  fields.find((it) => foldCase(it.name) === foldCase(name));

const SCALES: Readonly<Record<string, number>> = { INTEGER: 0, NUMERIC: 9, BIGNUMERIC: 38 };
const scaleOf = ({ type, digits }: Field) => digits?.scale ?? SCALES[type];
const isInstant = ({ type }: Field) => type === 'TIMESTAMP' || type === 'DATETIME';

/** Whether every value of `stored` is the same when it is read as `wanted`. */
function fits(stored: Field, wanted: Field, isDeclared: boolean): boolean {
  if (stored.repeated !== wanted.repeated) return false;
  const [has, takes] = [scaleOf(stored), scaleOf(wanted)];
  if (has !== undefined && takes !== undefined) return has <= takes;
  if (stored.type === wanted.type) return true;
  if (!isDeclared || wanted.type === 'RECORD') return false;
  if (isInstant(stored) && isInstant(wanted)) return true;
  // Text is parsed as its declared type, or fails.
  return stored.type === 'STRING' || wanted.type === 'GEOGRAPHY';
}

const shown = ({ repeated, type, digits }: Field) =>
  `${repeated ? 'REPEATED ' : ''}${type}${digits ? ` of scale ${digits.scale}` : ''}`;

export interface FileSchema {
  readonly file: string;
  readonly fields: readonly Field[];
}

/** Adds a Parquet file's new fields to the table's. Only a declared type allows a cast. */
export function mergeFields(
  table: readonly Field[],
  { file, fields }: FileSchema,
  declared: readonly Field[],
  prefix = '',
): Field[] {
  const added = fields.filter(({ name }) => !fieldNamed(table, name));
  const merged = table.map((field) => {
    const stored = fieldNamed(fields, field.name);
    if (!stored) return field;
    const path = prefix + field.name;
    const declaration = fieldNamed(declared, field.name);
    if (!fits(stored, field, declaration !== undefined)) {
      throw new FirnError(
        'bad-data',
        `${file} has ${path} as ${shown(stored)}, and the table has it as ${shown(field)}`,
        'give the field one type in every file and the schema',
      );
    }
    const inner = { file, fields: stored.fields };
    return {
      ...field,
      fields: mergeFields(field.fields, inner, declaration?.fields ?? [], `${path}.`),
    };
  });
  return [...merged, ...added];
}

/** The parts of `fields` that `stored` lacks. */
export const absentFields = (fields: readonly Field[], stored: readonly Field[]): Field[] =>
  fields.flatMap((field) => {
    const found = stored.filter(({ name }) => foldCase(name) === foldCase(field.name));
    if (found.length === 0) return [field];
    const members = found.flatMap((it) => it.fields);
    const absent = absentFields(field.fields, members);
    return absent.length > 0 ? [{ ...field, fields: absent }] : [];
  });
