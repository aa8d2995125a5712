import { isUtf8 } from 'node:buffer';
import { EVENT_FIELDS, isEnvelope } from '../../model/kinds/snowplow/fields.ts';
import { VERSION } from '../../model/version.ts';
import { TO_JSON } from './atomic-values.ts';

// Bad rows in Snowplow's own formats, so that its tools and queries read them.

const PROCESSOR = JSON.stringify({ artifact: 'firn', version: VERSION });

export interface BadRow {
  /** A line of JSON. */
  readonly bad: string;
  /** Shown in the log and the status, so it holds none of the event's values. */
  readonly reason: string;
}

const badRow = (name: string, version: string, failure: unknown, payload: string): string =>
  `{"schema":"iglu:com.snowplowanalytics.snowplow.badrows/${name}/jsonschema/${version}","data":{"processor":${PROCESSOR},"failure":${JSON.stringify(failure)},"payload":${payload}}}\n`;

const rawPayload = (message: Buffer): string =>
  JSON.stringify(message.toString(isUtf8(message) ? 'utf8' : 'base64'));

/** The event as JSON. Its fields must be well-formed, so a line break in one is white space. */
function parsedPayload(values: readonly string[]): string {
  const members = EVENT_FIELDS.map(({ name, type }, at) => {
    const text = values[at];
    const json = text && (isEnvelope(type) ? text.replace(/[\r\n]/g, ' ') : TO_JSON[type](text));
    return `"${name}":${json || 'null'}`;
  });
  return `{${members.join()}}`;
}

export interface InvalidValue {
  readonly key: string;
  readonly value: string;
  readonly message: string;
}

const parsingError = (failure: object, reason: string, message: Buffer): BadRow => ({
  bad: badRow('loader_parsing_error', '2-0-0', failure, rawPayload(message)),
  reason,
});

const whyNotTsv = (message: Buffer): string =>
  message.toString('latin1', 0, 1) === '['
    ? 'the message is not TSV but a JSON array'
    : 'the message is not TSV';

export const wrongFieldCount = (fieldCount: number, message: Buffer): BadRow =>
  fieldCount === 1
    ? parsingError({ type: 'NotTSV' }, whyNotTsv(message), message)
    : parsingError(
        { type: 'FieldNumberMismatch', fieldCount },
        `the message has ${fieldCount} fields, not ${EVENT_FIELDS.length}`,
        message,
      );

export const invalidValues = (errors: readonly InvalidValue[], message: Buffer): BadRow =>
  parsingError(
    { type: 'RowDecodingError', errors: errors.map((it) => ({ type: 'InvalidValue', ...it })) },
    errors.map((it) => it.message).join('; '),
    message,
  );

/** `event` is the event's fields if they are well-formed, and otherwise the raw message. */
export function runtimeError(reason: string, event: Buffer | readonly string[]): BadRow {
  const payload = Buffer.isBuffer(event) ? rawPayload(event) : parsedPayload(event);
  return { bad: badRow('loader_runtime_error', '1-0-1', reason, payload), reason };
}

export function inexactMoney(name: string, value: string, values: readonly string[]): BadRow {
  const schemaKey = 'iglu:com.snowplowanalytics.snowplow/atomic/jsonschema/1-0-0';
  const expected = `${name} with at most 16 digits and 2 decimal places`;
  const failure = [{ schemaKey, value, expected }];
  const bad = badRow('loader_iglu_error', '2-0-1', failure, parsedPayload(values));
  return { bad, reason: `expected ${expected}` };
}

/** Snowplow keeps the start of such a message. Firn keeps all of it. */
export function tooLarge(message: Buffer, limit: number, timestamp: string): BadRow {
  const expectation = `an event is at most ${limit} bytes`;
  const sizes = { maximumAllowedSizeBytes: limit, actualSizeBytes: message.length };
  const failure = { timestamp, ...sizes, expectation };
  const bad = badRow('size_violation', '1-0-0', failure, rawPayload(message));
  return { bad, reason: expectation };
}
