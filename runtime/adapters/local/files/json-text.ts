import { LosslessNumber, parse } from 'lossless-json';

/** Wraps NaN or an infinity as a number. DuckDB and Python write these unquoted. */
export const nonFinite = (value: string): LosslessNumber =>
  Object.assign(new LosslessNumber('0'), { value });

/** The parser rejects these, so they are first replaced by forms of zero that no program writes. */
const PLACEHOLDERS = new Map([
  ['NaN', '0e-00000000001'],
  ['Infinity', '0e-00000000002'],
  ['-Infinity', '0e-00000000003'],
]);
const BY_PLACEHOLDER = new Map([...PLACEHOLDERS].map(([name, zero]) => [zero, name]));
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;

function parseNumber(text: string): LosslessNumber {
  const name = BY_PLACEHOLDER.get(text);
  return name ? nonFinite(name) : new LosslessNumber(text);
}

/** Parses JSON, keeping every digit and accepting NaN and the infinities. */
export function parseJson(text: string): unknown {
  if (!/NaN|Infinity/.test(text)) return parse(text);
  const strict = text.replace(STRING_OR_NON_FINITE, (token) => PLACEHOLDERS.get(token) ?? token);
  return parse(strict, null, parseNumber);
}
