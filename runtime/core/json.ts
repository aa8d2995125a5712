import { isLosslessNumber } from 'lossless-json';

export type JsonRow = Record<string, unknown>;

export const isRecord = (value: unknown): value is JsonRow =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isLosslessNumber(value);

export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null || isLosslessNumber(value)) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(inner, levels - 1));
}

const SURROGATE = /\\u[dD][89a-fA-F]/;
const PAIR_OR_OTHER_ESCAPE = /\\ud[89ab]..\\ud[c-f]..|\\[^u]/gi;

/** Checks the text, because the parsed value loses whatever a repeated key overwrote. */
export const hasLoneSurrogate = (json: string): boolean =>
  json.includes('\\') &&
  SURROGATE.test(json) &&
  SURROGATE.test(json.replace(PAIR_OR_OTHER_ESCAPE, ''));

function countOf(text: string, character: string, enough: number): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0 && count <= enough; count++)
    at = text.indexOf(character, at + 1);
  return count;
}

/** Like `isDeeperThan` for valid JSON text, so it also sees what a repeated key overwrote. */
export function isTextDeeperThan(json: string, levels: number): boolean {
  // Most texts have too few brackets, and counting them is much faster than the loop.
  if (countOf(json, '{', levels) + countOf(json, '[', levels) <= levels) return false;
  let depth = 0;
  let inString = false;
  for (let at = 0; at < json.length && depth <= levels; at++) {
    const character = json[at];
    if (character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') depth--;
  }
  return depth > levels;
}

/** Undefined if the text is not JSON. */
export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
