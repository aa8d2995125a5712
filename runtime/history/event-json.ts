import { isUtf8 } from 'node:buffer';
import { isInteger, LosslessNumber, parse, stringify } from 'lossless-json';
import { messageOf } from '../core/errors.ts';
import { hasLoneSurrogate, isRecord, isTextDeeperThan, type JsonRow } from '../core/json.ts';
import { InvalidEvent } from './invalid-event.ts';

export const MAX_EVENT_BYTES = 4 * 1024 ** 2;
/** Well under BigQuery's 500 for a JSON value. */
const MAX_DEPTH = 100;
const MAX_INTEGER_CHARACTERS = String(2n ** 64n).length;

/** Numbers that JSON.parse accepts and a load job may not. A match inside a string is harmless. */
const RISKY_NUMBER = /(?:^|[:,[])\s*-?(?:\d{19}|[\d.]+[eE]\+?\d{3})/;
/** Finding either of these is several times quicker, and no risky number lacks both. */
const [NINETEEN_DIGITS, LONG_EXPONENT] = [new RegExp('\\d'.repeat(19)), /[\d.][eE][+\d]\d\d/];
/** Every number but a plain integer of up to 15 digits. A match inside a string is harmless. */
const OTHER_NUMBER = /(?:^|[:,[])\s*(-?\d+[.eE][\d.eE+-]+|-?\d{16,}|-0)(?=\s*(?:[,\]}]|$))/g;
/** The closing quote is optional, so that a text that is cut off is still scanned only once. */
const STRING_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)(?=\s*[,\]}])/gs;

export interface ParsedEvent<Event = unknown> {
  readonly event: Event;
  /** The event as one line of JSON that BigQuery loads. */
  readonly payload: string;
}

/** BigQuery's JSON would round an integer past 64 bits, so that becomes a string of its digits. */
function exactNumber(text: string): unknown {
  if (!isInteger(text)) {
    if (Number.isFinite(Number(text))) return new LosslessNumber(text);
    throw new InvalidEvent(
      `the number ${text.slice(0, 60)} is out of range`,
      'a number is out of range',
    );
  }
  const fits =
    text.length <= MAX_INTEGER_CHARACTERS &&
    BigInt(text) >= -(2n ** 63n) &&
    BigInt(text) < 2n ** 64n;
  return fits ? new LosslessNumber(text) : text;
}

/** Python and others write NaN and Infinity bare, which JSON lacks. They become strings. */
function parseNatively(text: string): { event: unknown; json: string } {
  try {
    return { event: JSON.parse(text), json: text };
  } catch (error) {
    const json = text.replace(STRING_OR_NOT_FINITE, (token, word) => (word ? `"${word}"` : token));
    if (json !== text) return parseNatively(json);
    throw new InvalidEvent(`not JSON: ${messageOf(error)}`, 'not JSON');
  }
}

export function ensureSize({ length }: Uint8Array): void {
  if (length > MAX_EVENT_BYTES)
    throw new InvalidEvent(`too large: ${length} bytes, and the limit is ${MAX_EVENT_BYTES}`);
}

export function textOf(bytes: Uint8Array): string {
  ensureSize(bytes);
  if (!isUtf8(bytes)) throw new InvalidEvent('not UTF-8');
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString().trim();
}

const hasRiskyNumber = (json: string): boolean =>
  (NINETEEN_DIGITS.test(json) || LONG_EXPONENT.test(json)) && RISKY_NUMBER.test(json);

/** Whether a double would round one of the numbers, or print it in another way. */
function hasInexactNumber(json: string): boolean {
  for (const [, number] of json.matchAll(OTHER_NUMBER))
    if (`${Number(number)}` !== number) return true;
  return false;
}

/** Prints what `parseJson` gave. Native printing is ten times faster, unless it meets an exact number. */
export function printJson(value: unknown): string {
  const json = JSON.stringify(value);
  return json.includes('"isLosslessNumber":true') ? `${stringify(value)}` : json;
}

const parseLosslessly = (json: string): unknown =>
  parse(json, null, { parseNumber: exactNumber, onDuplicateKey: ({ newValue }) => newValue });

/** Parses JSON that was checked before it was archived, with every digit. */
export const parseArchived = (json: string): unknown =>
  hasInexactNumber(json) ? parseLosslessly(json) : JSON.parse(json);

/** `exact` keeps every digit. Native parsing is several times faster, so it goes first. */
export function parseJson(text: string, exact: boolean): ParsedEvent {
  const { event, json } = parseNatively(text);
  if (isTextDeeperThan(json, MAX_DEPTH)) throw new InvalidEvent(`nested past ${MAX_DEPTH} levels`);
  if (hasLoneSurrogate(json)) throw new InvalidEvent('has half of a surrogate pair');

  // In valid JSON a line break is only ever white space.
  const oneLine = json.includes('\n') || json.includes('\r') ? json.replace(/[\r\n]+/g, ' ') : json;
  const risky = hasRiskyNumber(json);
  if (!risky && !(exact && hasInexactNumber(json))) return { event, payload: oneLine };
  const exactEvent = parseLosslessly(json);
  return { event: exactEvent, payload: risky ? (stringify(exactEvent) ?? '') : oneLine };
}

/** Takes a message's bytes, or the text that its schema gave. */
export function parseEvent(value: Uint8Array | string, exact: boolean): ParsedEvent<JsonRow> {
  const { event, payload } = parseJson(typeof value === 'string' ? value : textOf(value), exact);
  if (isRecord(event)) return { event, payload };
  throw new InvalidEvent(
    Array.isArray(event)
      ? 'not a JSON object but one JSON array; send each element as its own message'
      : 'not a JSON object',
  );
}
