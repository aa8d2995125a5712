import { MAX_EVENT_BYTES } from '../event-json.ts';
import { InvalidEvent } from '../invalid-event.ts';

/** As deep as `parseEvent` lets an event be. */
export const MAX_DEPTH = 100;
const SHOWN_FIELDS = 8;

/** Why a value does not match its schema. It never quotes the value, which may be personal. */
export class Mismatch extends Error {
  readonly path: string[] = [];
}

/** Notes the field that a mismatch is in, as it passes up through the records. */
export function inField(name: string, error: unknown): unknown {
  if (error instanceof Mismatch) error.path.unshift(name);
  return error;
}

export const tooDeep = (): Mismatch => new Mismatch(`nested past ${MAX_DEPTH} levels`);

/** For text that is still growing: a few bytes can stand for a great deal of JSON. */
export function checkLength(characters: number): void {
  if (characters > MAX_EVENT_BYTES)
    throw new Mismatch(`too large: as JSON it has over ${MAX_EVENT_BYTES} bytes`);
}

export function checkBytes(json: string): void {
  // A character has at most three bytes, so most texts need no count.
  if (json.length * 3 > MAX_EVENT_BYTES) checkLength(Buffer.byteLength(json));
}

/** Turns a mismatch into a dead letter's reason, and leaves any other error as it is. */
export function asInvalidEvent(error: unknown, schema: string): unknown {
  if (!(error instanceof Mismatch)) return error;
  const { path, message } = error;
  const field = path.slice(0, SHOWN_FIELDS).join('.') + (path.length > SHOWN_FIELDS ? '…' : '');
  return new InvalidEvent(`cannot be read with ${schema}: ${field && `${field}: `}${message}`);
}
