import { LosslessNumber, parse } from 'lossless-json';

/** NaN or an infinity, which DuckDB and Python write bare, in the form of any other number. */
export const nonFinite = (value: string): LosslessNumber =>
  Object.assign(new LosslessNumber('0'), { value });

/** The parser takes only JSON's numbers, so these pass it as zeros that no program writes. */
const STAND_INS = new Map([
  ['NaN', '0e-00000000001'],
  ['Infinity', '0e-00000000002'],
  ['-Infinity', '0e-00000000003'],
]);
const STOOD_FOR = new Map([...STAND_INS].map(([name, standIn]) => [standIn, name]));
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;

function parseNumber(text: string): LosslessNumber {
  const name = STOOD_FOR.get(text);
  return name ? nonFinite(name) : new LosslessNumber(text);
}

/** Keeps every digit, and NaN and the infinities. */
export function parseJson(text: string): unknown {
  if (!/NaN|Infinity/.test(text)) return parse(text);
  const strict = text.replace(STRING_OR_NON_FINITE, (token) => STAND_INS.get(token) ?? token);
  return parse(strict, null, parseNumber);
}
