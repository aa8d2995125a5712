import { isLosslessNumber, isNumber, LosslessNumber } from 'lossless-json';
import { sliceOfTable } from '../../../../model/kinds/ga4/export-types.ts';
import { GA4_FIELDS } from '../../../../model/kinds/ga4/fields.ts';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import { shownValue } from '../files/json-rows.ts';
import { nonFinite } from '../files/json-text.ts';
import { booleanOf, decimalOf, floatOf } from '../files/spellings.ts';

interface ValueType {
  readonly name: string;
  /** Undefined if the text is not of this type. */
  read(text: string): unknown;
}

const INTEGER: ValueType = {
  name: 'an integer',
  read(text) {
    const digits = decimalOf(text, 38, 0);
    return digits && new LosslessNumber(digits);
  },
};

const FLOAT: ValueType = {
  name: 'a float',
  read(text) {
    const number = floatOf(text);
    return number && (isNumber(number) ? new LosslessNumber(number) : nonFinite(number));
  },
};

const BOOLEAN: ValueType = {
  name: 'a boolean',
  read(text) {
    const word = booleanOf(text);
    return word && word === 'true';
  },
};

function restore(value: unknown, type: ValueType, keys: readonly string[], depth = 0): unknown {
  if (Array.isArray(value)) return value.map((element) => restore(element, type, keys, depth));
  const key = keys[depth];
  if (key !== undefined) {
    if (isRecord(value) && key in value) value[key] = restore(value[key], type, keys, depth + 1);
    return value;
  }
  // With an exponent, an integer would make its column in the view a float.
  if (type === INTEGER && isLosslessNumber(value) && /[.e]/i.test(value.value)) {
    return type.read(value.value) ?? value;
  }
  if (typeof value !== 'string') return value;
  const read = type.read(value);
  if (read !== undefined) return read;
  throw new Error(`${keys.join('.')} is ${shownValue(value)}, not ${type.name}`);
}

/**
 * Gives a JSONL row of a GA4 table the types that Parquet would: BigQuery's extracts quote
 * integers, and its console floats and booleans too.
 */
export function ga4TypeRestorer(table: string): (row: JsonRow) => void {
  const types = { string: undefined, int: INTEGER, float: FLOAT, bool: BOOLEAN };
  const fields = GA4_FIELDS[sliceOfTable(table)?.type ?? 'daily'].flatMap((field) => {
    const type = types[field.type];
    return type ? { type, keys: field.path.split('.') } : [];
  });
  return (row) => {
    for (const { type, keys } of fields) restore(row, type, keys);
  };
}
