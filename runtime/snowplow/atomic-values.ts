import type { AtomicType } from '../../model/kinds/snowplow/fields.ts';

const TIMESTAMP =
  /^(?!0000)\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]) (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const INTEGER = /^[+-]?\d{1,20}$/;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d{0,400})(?:\.(\d{0,400}))?(?:[eE]([+-]?\d{1,4}))?$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON must escape these
export const NEEDS_ESCAPES = /["\\\x00-\x1f]/;

function timestamp(text: string): string | undefined {
  if (!TIMESTAMP.test(text)) return undefined;
  const date = text.slice(0, 10);
  const day = Number(text.slice(8, 10));
  if (day > 28 && new Date(date).getUTCDate() !== day) return undefined;
  // With its zone, it is right in a column of any of Snowflake's timestamp types.
  return `"${date}T${text.slice(11)}Z"`;
}

function integer(text: string): string | undefined {
  const value = Number(text);
  return INTEGER.test(text) && (value | 0) === value ? `${value}` : undefined;
}

function double(text: string): string | undefined {
  const value = Number(text);
  return DECIMAL.test(text) && Number.isFinite(value) ? `${value}` : undefined;
}

/** From Scala's spelling of each value to Snowflake's. */
const NOT_FINITE = new Map([
  ['NaN', '"NaN"'],
  ['Infinity', '"inf"'],
  ['-Infinity', '"-inf"'],
]);

/** A field's text as JSON, or undefined if it is not of the type. */
export const TO_JSON: Readonly<Record<AtomicType, (text: string) => string | undefined>> = {
  text: (text) => JSON.stringify(text),
  uuid: (text) => (UUID.test(text) ? `"${text.toLowerCase()}"` : undefined),
  boolean: (text) => (text === '1' ? 'true' : text === '0' ? 'false' : undefined),
  timestamp,
  integer,
  double: (text) => double(text) ?? NOT_FINITE.get(text),
  money: double,
};

/** The names that Snowplow's bad rows use for these types. */
export const TYPE_NAMES: Readonly<Partial<Record<AtomicType, string>>> = {
  timestamp: 'datetime',
  uuid: 'UUID',
  money: 'double',
};

/** A JSON string, since a double cannot hold 18 digits. Undefined unless it fits NUMBER(18,2). */
export function exactMoney(text: string): string | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? [];
  const shift = Number(exponent) - fraction.length + 2;
  const scale = 10n ** BigInt(Math.abs(shift));
  const digits = BigInt(whole + fraction);
  if (shift < 0 && digits % scale !== 0n) return undefined;
  const cents = `${shift < 0 ? digits / scale : digits * scale}`.padStart(3, '0');
  if (cents.length > 18) return undefined;
  return `"${sign === '-' ? sign : ''}${cents.slice(0, -2)}.${cents.slice(-2)}"`;
}
