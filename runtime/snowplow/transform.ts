import { isUtf8 } from 'node:buffer';
import {
  EVENT_FIELDS,
  type EventField,
  isEnvelope,
  LOAD_TSTAMP,
} from '../../model/kinds/snowplow/fields.ts';
import { schemaRegistryRefusal } from '../topics/schema-registry.ts';
import { exactMoney, NEEDS_ESCAPES, TO_JSON, TYPE_NAMES } from './atomic-values.ts';
import {
  type BadRow,
  type InvalidValue,
  inexactMoney,
  invalidValues,
  runtimeError,
  tooLarge,
  wrongFieldCount,
} from './bad-rows.ts';
import { Entities } from './entities.ts';
import type { TableLayout } from './layout.ts';
import { RowBuffer } from './row-buffer.ts';
import type { SchemaReader } from './schemas.ts';

const MAX_EVENT_BYTES = 1024 ** 2;

const FIELDS = EVENT_FIELDS.map(({ name, type, required }, at) => ({
  name,
  type,
  required,
  at,
  key: `,"${name}":`,
  keyAndQuote: `,"${name}":"`,
  toJson: isEnvelope(type) ? undefined : TO_JSON[type],
}));

export interface TransformOptions {
  readonly layout: TableLayout;
  readonly readSchema: SchemaReader;
  readonly maxColumns: number;
}

/** Every message is in `rows` or in `bad`. */
export interface RowBatch {
  /** The rows as NDJSON. */
  readonly body: Buffer;
  readonly rows: number;
  readonly bad: readonly BadRow[];
  /** Columns that the rows need and the table lacks. */
  readonly newColumns: readonly string[];
}

function compressionOf(message: Buffer): string | undefined {
  if (message[0] === 0x1f && message[1] === 0x8b) return 'gzip';
  return message.toString('hex', 0, 4) === '28b52ffd' ? 'zstd' : undefined;
}

function notText(message: Buffer): BadRow {
  const compression = compressionOf(message);
  const reason = compression
    ? `the message is compressed with ${compression}; turn off compression in Enrich's output`
    : 'the message is not UTF-8 text';
  return runtimeError(`${reason} (the payload is base64)`, message);
}

function whyInvalid({ name, type }: EventField, value: string, detail?: string): InvalidValue {
  const wanted = isEnvelope(type) ? `self-describing JSON: ${detail}` : (TYPE_NAMES[type] ?? type);
  const message = value
    ? `Cannot parse key ${name} into ${wanted}`
    : `Field ${name} cannot be empty`;
  return { key: name, value, message };
}

/** Why well-formed values do not fit their columns, if they do not. */
function columnMismatch(values: readonly string[], { lengths }: TableLayout): BadRow | undefined {
  for (const { name, type, at } of FIELDS) {
    const text = values[at];
    if (!text) continue;
    if (type === 'money' && !exactMoney(text)) return inexactMoney(name, text, values);
    const limit = lengths[at] ?? 0;
    // Snowflake counts characters, and a string's length counts some of them twice.
    const length = text.length > limit ? [...text].length : 0;
    if (length <= limit) continue;
    const reason = `${name} has ${length} characters, and its column takes ${limit}; \`firn migrate\` widens it`;
    return runtimeError(reason, values);
  }
  return undefined;
}

/** `start` opens the row. Columns that the table lacks are added to `newColumns`. */
function toRow(
  message: Buffer,
  options: TransformOptions,
  start: string,
  newColumns: Set<string>,
): string | BadRow {
  const { layout, readSchema, maxColumns } = options;
  // Checked first, since a frame before a good event would pass for part of its app_id.
  const frame = schemaRegistryRefusal(message);
  if (frame) return runtimeError(frame, message);
  if (!isUtf8(message)) return notText(message);
  const line = message.toString();
  const values = (line.endsWith('\n') ? line.replace(/\r?\n$/, '') : line).split('\t');
  if (values.length !== FIELDS.length) return wrongFieldCount(values.length, message);

  const entities = new Entities(readSchema);
  const errors: InvalidValue[] = [];
  let mayNotFit = false;
  let row = start;
  for (const field of FIELDS) {
    const text = values[field.at];
    if (!text) {
      if (field.required) errors.push(whyInvalid(field, ''));
    } else if (field.type === 'text' && !NEEDS_ESCAPES.test(text)) {
      // Most fields take this path, and every concatenation costs time.
      mayNotFit ||= text.length > (layout.lengths[field.at] ?? 0);
      row = `${row + field.keyAndQuote + text}"`;
    } else if (isEnvelope(field.type)) {
      const detail = entities.read(field.type, text);
      if (detail) errors.push(whyInvalid(field, text, detail));
    } else {
      let json = field.toJson?.(text);
      if (json === undefined) errors.push(whyInvalid(field, text));
      else if (field.type === 'money') json = exactMoney(text);
      mayNotFit ||= json === undefined || text.length > (layout.lengths[field.at] ?? 0);
      row += field.key + json;
    }
  }
  if (errors.length > 0) return invalidValues(errors, message);
  // The payload stays text, since whatever stops this event would stop a reader of its bad row too.
  if (entities.unloadableReason) return runtimeError(entities.unloadableReason, message);
  const refused = mayNotFit && columnMismatch(values, layout);
  if (refused) return refused;

  const missing = [...entities.columns.keys()].filter(
    (name) => !layout.columns.has(name) && !newColumns.has(name),
  );
  if (missing.length > 0 && layout.columns.size + newColumns.size + missing.length > maxColumns) {
    const reason = `there is no room for the column ${missing[0]}; raise maxColumns from ${maxColumns}, or list its schema in skipSchemas`;
    return runtimeError(reason, values);
  }
  for (const name of missing) newColumns.add(name);
  return `${row}${entities.print()}}\n`;
}

/** The batch's body lies in `output`, and lasts until that is used again. */
export function transformEvents(
  messages: readonly Uint8Array[],
  options: TransformOptions,
  loadTime: string,
  output = new RowBuffer(),
): RowBatch {
  const start = `{"${LOAD_TSTAMP}":"${loadTime}"`;
  const newColumns = new Set<string>();
  const bad: BadRow[] = [];
  output.clear();
  for (const { buffer, byteOffset, length } of messages) {
    const message = Buffer.from(buffer, byteOffset, length);
    const row =
      length > MAX_EVENT_BYTES
        ? tooLarge(message, MAX_EVENT_BYTES, loadTime)
        : toRow(message, options, start, newColumns);
    if (typeof row === 'string') output.add(row);
    else bad.push(row);
  }
  const rows = messages.length - bad.length;
  return { body: output.rows, rows, bad, newColumns: [...newColumns] };
}
