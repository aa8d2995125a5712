import { isLosslessNumber, stringify } from 'lossless-json';
import { isRecord } from '../../core/json.ts';
import { decimalText } from '../decimals.ts';
import { type DecimalType, decimalJson, unscaledAt, unscaledText } from './decimal-json.ts';
import { type Column, fieldOf } from './fields.ts';
import {
  CONNECT_DECIMAL,
  CONNECT_TIMES,
  connectDecimal,
  VARIABLE_DECIMAL,
} from './logical-types.ts';
import { checkLength, inField, Mismatch } from './mismatch.ts';

/** Prints a parsed value that is not null, with Kafka Connect's logical types made readable. */
export interface Shape extends Column {
  readonly print: (value: unknown) => string;
}

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
/** `parseEvent` quotes an integer past 64 bits. In base64, so many digits in a row do not occur. */
const QUOTED_INTEGER = /^-?\d{19,}$/;

export const plainJson = (value: unknown): string => stringify(value) ?? 'null';
export const ANY_JSON: Shape = { type: 'JSON', print: plainJson };

export const printValue = (shape: Shape, value: unknown): string =>
  value === null ? 'null' : shape.print(value);

export const isNumber = (value: unknown): boolean =>
  typeof value === 'number' || isLosslessNumber(value);

export function integerOf(value: unknown, bits: number): bigint {
  const text = isNumber(value) ? String(value) : '';
  const integer = /^-?\d{1,19}$/.test(text) ? BigInt(text) : undefined;
  if (integer !== undefined && BigInt.asIntN(bits, integer) === integer) return integer;
  throw new Mismatch(`it is not an integer of ${bits} bits`);
}

function unscaledOf(value: unknown): string {
  if (typeof value !== 'string' || !BASE64.test(value))
    throw new Mismatch('a decimal is neither base64 nor a number');
  return unscaledText(Buffer.from(value, 'base64'));
}

/** The converter's `decimal.format` chooses between base64 and a number. */
const decimalShape = ({ type, scale, print }: DecimalType): Shape => ({
  type,
  print(value) {
    const isWritten = isNumber(value) || (typeof value === 'string' && QUOTED_INTEGER.test(value));
    const text = isWritten ? decimalText(value) : undefined;
    return text === undefined ? print(unscaledOf(value)) : print(...unscaledAt(text, scale));
  },
});

const VARIABLE_DECIMAL_SHAPE: Shape = {
  type: 'STRING',
  print(value) {
    if (!isRecord(value)) throw new Mismatch('it is not an object');
    return decimalJson(unscaledOf(value.value), Number(integerOf(value.scale, 32)));
  },
};

/** Undefined unless the name is that of a logical type, on the Connect type that it belongs to. */
export function logicalShape(name: unknown, type: unknown, parameters: unknown): Shape | undefined {
  const time = CONNECT_TIMES.get(name);
  if (time && type === `int${time.bits}`)
    return { type: time.type, print: (value) => time.print(integerOf(value, time.bits)) };
  if (name === VARIABLE_DECIMAL && type === 'struct') return VARIABLE_DECIMAL_SHAPE;
  const decimal = name === CONNECT_DECIMAL && type === 'bytes' && connectDecimal(parameters);
  return decimal ? decimalShape(decimal) : undefined;
}

function joined<Item>(items: readonly Item[], print: (item: Item, at: number) => string): string {
  let json = '';
  for (const [at, item] of items.entries()) {
    json += (at === 0 ? '' : ',') + print(item, at);
    checkLength(json.length);
  }
  return json;
}

export const listShape = (shapeAt: (index: number) => Shape): Shape => ({
  type: 'JSON',
  print(value) {
    if (!Array.isArray(value)) throw new Mismatch('it is not a list');
    return `[${joined(value, (item, at) => printValue(shapeAt(at), item))}]`;
  },
});

/** A key that is not among the fields is kept, and has the shape `rest`. */
export function objectShape(fields: ReadonlyMap<string, Shape>, rest: Shape): Shape {
  function member([key, value]: [string, unknown]): string {
    const field = fields.get(key);
    try {
      return `${JSON.stringify(key)}:${printValue(field ?? rest, value)}`;
    } catch (error) {
      throw field ? inField(key, error) : error;
    }
  }
  return {
    type: 'JSON',
    ...(fields.size > 0 && { fields: [...fields].map(([name, shape]) => fieldOf(name, shape)) }),
    print(value) {
      if (!isRecord(value)) throw new Mismatch('it is not an object');
      return `{${joined(Object.entries(value), member)}}`;
    },
  };
}
