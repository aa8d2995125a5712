import { isInteger, isLosslessNumber } from 'lossless-json';
import type { HistoryType } from '../../model/kinds/history/config.ts';
import { decimalText, scaleDecimal } from './decimals.ts';
import { printJson } from './event-json.ts';
import { InvalidEvent } from './invalid-event.ts';
import { dateReader, type TimeFormat, timestampReader } from './times.ts';

/**
 * Gives a value that is not null as JSON for a load job, or throws `InvalidEvent`. Whatever its spelling
 * in the event, the archive gets the one that BigQuery itself exports.
 */
export type Encoder = (value: unknown) => string;

const NUMERIC_SCALE = 9;
const NUMERIC_LIMIT = 10n ** 38n;
const PLAIN_INTEGER = /^-?[1-9]\d{0,17}$/;
const PLAIN_NUMERIC = /^-?(?:0|[1-9]\d{0,28})(?:\.\d{1,9})?$/;
const NOT_FINITE = /^([+-]?)(?:(nan)|inf|infinity)$/i;
const TRUE = /^(?:true|t|yes|y|1)$/i;
const FALSE = /^(?:false|f|no|n|0)$/i;

function numberText(value: unknown): string {
  const text = decimalText(value);
  if (text === undefined) throw new InvalidEvent('it is not a number');
  return text;
}

function string(value: unknown): string {
  if (typeof value === 'object' && !isLosslessNumber(value))
    throw new InvalidEvent('it is an object or a list, which takes a JSON column');
  return JSON.stringify(String(value));
}

/** Exact numbers go as strings, which BigQuery reads without rounding. */
function integer(value: unknown): string {
  const text = numberText(value);
  if (PLAIN_INTEGER.test(text)) return `"${text}"`;
  const number = scaleDecimal(text, 0);
  if (!number || BigInt.asIntN(64, number.integer) !== number.integer)
    throw new InvalidEvent('it takes more than 64 bits');
  if (!number.isExact) throw new InvalidEvent('it has a fraction');
  return `"${number.integer}"`;
}

function numeric(value: unknown): string {
  const text = numberText(value);
  if (PLAIN_NUMERIC.test(text)) return `"${text}"`;
  const number = scaleDecimal(text, NUMERIC_SCALE);
  if (!number || number.integer >= NUMERIC_LIMIT || number.integer <= -NUMERIC_LIMIT)
    throw new InvalidEvent('it has over 29 digits before the point');
  if (!number.isExact) throw new InvalidEvent(`it has over ${NUMERIC_SCALE} decimal places`);
  const sign = number.integer < 0n ? '-' : '';
  const digits = String(number.integer)
    .slice(sign.length)
    .padStart(NUMERIC_SCALE + 1, '0');
  return `"${sign}${digits.slice(0, -NUMERIC_SCALE)}.${digits.slice(-NUMERIC_SCALE)}"`;
}

function float(value: unknown): string {
  const special = typeof value === 'string' ? NOT_FINITE.exec(value.trim()) : null;
  if (special) {
    const [, sign, nan] = special;
    if (nan) return '"NaN"';
    return sign === '-' ? '"-Infinity"' : '"Infinity"';
  }
  const number = Number(numberText(value));
  if (!Number.isFinite(number)) throw new InvalidEvent('it is out of range');
  return String(number);
}

/** Whether a FLOAT column would change an integer. A double's own shortest digits pass. */
function isRoundedInteger(value: unknown): boolean {
  if (!isLosslessNumber(value) || !isInteger(value.value)) return false;
  const double = Number(value.value);
  return (
    Number.isFinite(double) && `${double}` !== value.value && BigInt(double) !== BigInt(value.value)
  );
}

export function unroundedFloat(value: unknown): string {
  if (isRoundedInteger(value)) throw new InvalidEvent('it would be rounded');
  return float(value);
}

function boolean(value: unknown): string {
  const text = typeof value === 'object' && !isLosslessNumber(value) ? '' : String(value);
  if (TRUE.test(text)) return 'true';
  if (FALSE.test(text)) return 'false';
  throw new InvalidEvent('it is not true or false');
}

const ENCODERS = {
  STRING: string,
  INTEGER: integer,
  FLOAT: float,
  NUMERIC: numeric,
  BOOLEAN: boolean,
  JSON: printJson,
};

export function encoderFor(type: HistoryType, format: TimeFormat): Encoder {
  if (type !== 'TIMESTAMP' && type !== 'DATE') return ENCODERS[type];
  const read = type === 'DATE' ? dateReader(format) : timestampReader(format);
  return (value) => `"${read(value)}"`;
}
