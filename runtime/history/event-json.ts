import { isUtf8 } from 'node:buffer';
import { isInteger, LosslessNumber, parse, stringify } from 'lossless-json';
import { messageOf } from '../core/errors.ts';
import { hasLoneSurrogate, isRecord, isTextDeeperThan } from '../core/json.ts';
import { schemaRegistryRefusal } from '../topics/schema-registry.ts';
import { InvalidEvent } from './invalid-event.ts';

export const MAX_EVENT_BYTES = 4 * 1024 ** 2;
/** Well under BigQuery's 500 for a JSON value. */
const MAX_DEPTH = 100;
const MAX_INTEGER_CHARACTERS = String(2n ** 64n).length;

/** Numbers that JSON.parse accepts and a load job may not. A match inside a string is harmless. */
const RISKY_NUMBER = /[:,[]\s*-?(?:\d{19}|[\d.]+[eE]\+?\d{3})/;
/** The closing quote is optional, so that a text that is cut off is still scanned only once. */
const STRING_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)(?=\s*[,\]}])/gs;

export interface ParsedEvent {
  readonly event: unknown;
  /** The event as one line of JSON that BigQuery loads. */
  readonly payload: string;
}

/** BigQuery's JSON would round an integer past 64 bits, so that becomes a string of its digits. */
function exactNumber(text: string): unknown {
  if (!isInteger(text)) {
    if (Number.isFinite(Number(text))) return new LosslessNumber(text);
    throw new InvalidEvent(`the number ${text.slice(0, 60)} is out of range`);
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
    throw new InvalidEvent(`not JSON: ${messageOf(error)}`);
  }
}

function textOf(value: Uint8Array): string {
  const frame = schemaRegistryRefusal(value);
  if (frame) throw new InvalidEvent(frame);
  if (value.length > MAX_EVENT_BYTES)
    throw new InvalidEvent(`too large: ${value.length} bytes, and the limit is ${MAX_EVENT_BYTES}`);
  if (!isUtf8(value)) throw new InvalidEvent('not UTF-8');
  return Buffer.from(value.buffer, value.byteOffset, value.length).toString().trim();
}

/** `exact` keeps every digit. Native parsing is several times faster, so it goes first. */
export function parseEvent(value: Uint8Array, exact: boolean): ParsedEvent {
  const { event, json } = parseNatively(textOf(value));
  if (Array.isArray(event))
    throw new InvalidEvent(
      'not a JSON object but one JSON array; send each element as its own message',
    );
  if (!isRecord(event)) throw new InvalidEvent('not a JSON object');
  if (isTextDeeperThan(json, MAX_DEPTH)) throw new InvalidEvent(`nested past ${MAX_DEPTH} levels`);
  if (hasLoneSurrogate(json)) throw new InvalidEvent('has half of a surrogate pair');

  // In valid JSON a line break is only ever white space.
  const oneLine = json.includes('\n') || json.includes('\r') ? json.replace(/[\r\n]+/g, ' ') : json;
  const risky = RISKY_NUMBER.test(json);
  if (!risky && !exact) return { event, payload: oneLine };
  const exactEvent = parse(json, null, {
    parseNumber: exactNumber,
    onDuplicateKey: ({ newValue }) => newValue,
  });
  return { event: exactEvent, payload: risky ? (stringify(exactEvent) ?? '') : oneLine };
}
