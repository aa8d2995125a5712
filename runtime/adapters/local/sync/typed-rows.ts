import { stringify } from 'lossless-json';
import { quoteName } from '../../../../model/quoting.ts';
import { FirnError, messageOf } from '../../../core/errors.ts';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import type { Field } from '../../../ports/source.ts';
import { readJsonRows, shownValue } from '../files/json-rows.ts';
import * as spelling from '../files/spellings.ts';
import { duckdbType } from './dialects.ts';
import { fieldNamed, foldCase } from './merge-fields.ts';

// Converts JSONL rows to a form that DuckDB reads exactly. On its own DuckDB rounds what does not
// fit, and its errors name neither the field nor the row.

/** DuckDB's JSON reader ignores escapes in a BLOB, so bytes are read as VARCHAR and then cast. */
export function readingType(
  { type, repeated, fields }: Field,
  bytesAs: 'VARCHAR' | 'BLOB',
): string {
  // A field with no name is refused if it is synced.
  const members = fields
    .filter(({ name }) => name !== '')
    .map((it) => `${quoteName(it.name)} ${readingType(it, bytesAs)}`);
  const scalar = type === 'BYTES' ? bytesAs : duckdbType({ type });
  const element = type === 'RECORD' ? `STRUCT(${members.join(', ')})` : scalar;
  return repeated ? `${element}[]` : element;
}

type Spelling = (text: string) => string | undefined;
type Convert = (value: unknown) => unknown;

const SPELLINGS: Readonly<Record<string, Spelling>> = {
  INTEGER: spelling.integerOf,
  FLOAT: spelling.floatOf,
  BOOLEAN: spelling.booleanOf,
  BYTES: spelling.bytesOf,
  DATE: spelling.dateOf,
  TIME: spelling.timeOf,
  DATETIME: spelling.dateTimeOf,
  TIMESTAMP: spelling.timestampOf,
};

function spellingOf({ type, digits }: Field, isDeclared: boolean): Spelling {
  // The sink's column has 38 digits, whatever the precision.
  const scale = type === 'NUMERIC' ? 9 : digits && digits.precision <= 38 ? digits.scale : null;
  if (scale !== null) return (text) => spelling.decimalOf(text, 38 - scale, scale);
  if (type === 'BIGNUMERIC' && isDeclared)
    return (text) => spelling.decimalOf(text, 39, 38) && text;
  return SPELLINGS[type] ?? ((text) => text);
}

/** Whether a value would change if read as `type`, which a Parquet file gave its field. */
function wouldChange(value: unknown, type: string): boolean {
  if (type === 'STRING') return typeof value !== 'string';
  if (type === 'BOOLEAN') return !/^(true|false)$/.test(String(value));
  return /INTEGER|FLOAT|NUMERIC/.test(type) && typeof value === 'string' && /^(\+|0\d)/.test(value);
}

const mismatchError = (path: string, value: unknown, type: string) =>
  new Error(`${path} is ${shownValue(value)}, which does not fit ${type}`);

/** Numbers become text, since DuckDB's reader would take a long one as a double. */
function scalarConverter(field: Field, path: string, isDeclared: boolean): Convert {
  const spell = spellingOf(field, isDeclared);
  const type = field.digits ? `NUMERIC of scale ${field.digits.scale}` : field.type;
  return (value) => {
    if (!isDeclared && wouldChange(value, field.type)) {
      throw mismatchError(path, value, `${type}, its type in a Parquet file of the table`);
    }
    const text = spell(typeof value === 'string' ? value : (stringify(value) ?? ''));
    if (text === undefined) throw mismatchError(path, value, type);
    return text;
  };
}

function recordConverter(fields: readonly Field[], declared: readonly Field[], prefix: string) {
  const members = new Map(
    fields.map((field) => {
      const convert = converter(field, fieldNamed(declared, field.name), prefix + field.name);
      return [foldCase(field.name), { name: field.name, convert }];
    }),
  );
  const arrays = fields.filter(({ repeated }) => repeated);
  return (record: JsonRow): JsonRow => {
    const converted = new Map<string, unknown>();
    for (const [key, value] of Object.entries(record)) {
      const member = members.get(foldCase(key));
      if (!member || value === null) continue;
      if (converted.has(member.name)) {
        const keys = Object.keys(record).filter((it) => foldCase(it) === foldCase(key));
        const names = keys.map((it) => prefix + it).join(' and ');
        throw new Error(`two fields have one name, whatever its case: ${names}`);
      }
      converted.set(member.name, member.convert(value));
    }
    for (const { name } of arrays) if (!converted.has(name)) converted.set(name, []);
    return Object.fromEntries(converted);
  };
}

function converter(field: Field, declared: Field | undefined, path: string): Convert {
  if (field.repeated) {
    const convert = converter({ ...field, repeated: false }, declared, path);
    return (value) => {
      if (!Array.isArray(value)) throw mismatchError(path, value, `a REPEATED ${field.type}`);
      return value.map((element) => (element === null ? null : convert(element)));
    };
  }
  if (field.type === 'JSON') return (value) => value;
  if (field.type !== 'RECORD') return scalarConverter(field, path, declared !== undefined);
  const convert = recordConverter(field.fields, declared?.fields ?? [], `${path}.`);
  return (value) => {
    if (!isRecord(value)) throw mismatchError(path, value, 'RECORD');
    return convert(value);
  };
}

/** Yields a file's rows as JSON lines with only `fields`. `declared` is the schema file's list. */
export async function* typedLines(
  file: string,
  fields: readonly Field[],
  declared: readonly Field[],
): AsyncGenerator<string> {
  const convert = recordConverter(fields, declared, '');
  let number = 0;
  for await (const { row, line } of readJsonRows(file)) {
    number++;
    let converted: JsonRow;
    try {
      converted = convert(row);
    } catch (error) {
      const place = `${file}, row ${number}${line === number ? '' : ` on line ${line}`}`;
      const remedy = 'correct the row, or give the field a type that fits in <table>.schema.json';
      throw new FirnError('bad-data', `${place}: ${messageOf(error)}`, remedy, { cause: error });
    }
    yield `${stringify(converted)}\n`;
  }
}
