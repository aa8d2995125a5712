import type { HistoryType } from '../../../model/kinds/history/config.ts';
import { isRecord, type JsonRow } from '../../core/json.ts';
import { MAX_EVENT_BYTES } from '../event-json.ts';
import {
  ANY_JSON,
  integerOf,
  isNumber,
  listShape,
  logicalShape,
  objectShape,
  plainJson,
  printValue,
  type Shape,
} from './connect-values.ts';
import { type Decoded, NO_FIELDS } from './fields.ts';
import { ZONED_TIMESTAMP } from './logical-types.ts';
import { asInvalidEvent, checkBytes, Mismatch } from './mismatch.ts';

const checked = (type: HistoryType, what: string, is: (value: unknown) => boolean): Shape => ({
  type,
  print(value) {
    if (is(value)) return plainJson(value);
    throw new Mismatch(`it is not ${what}`);
  },
});

const integer = (bits: number): Shape => ({
  type: 'INTEGER',
  print: (value) => String(integerOf(value, bits)),
});

const STRING = checked('STRING', 'a string', (value) => typeof value === 'string');
const FLOAT = checked(
  'FLOAT',
  'a number',
  // `parseEvent` quotes what is not finite, and an integer past 64 bits.
  (value) =>
    isNumber(value) ||
    (typeof value === 'string' && /^(?:NaN|-?Infinity|-?\d{19,308})$/.test(value)),
);

const SCALARS: ReadonlyMap<unknown, Shape> = new Map([
  ...[8, 16, 32, 64].map((bits) => [`int${bits}`, integer(bits)] as const),
  ['float', FLOAT],
  ['double', FLOAT],
  ['boolean', checked('BOOLEAN', 'true or false', (value) => typeof value === 'boolean')],
  ['string', STRING],
  ['bytes', STRING],
]);
const TYPES = new Set([...SCALARS.keys(), 'array', 'map', 'struct']);

/** A map whose keys are not strings is written as a list of pairs. */
function mapShape({ keys, values }: JsonRow): Shape {
  const [key, value] = [shapeOf(keys), shapeOf(values)];
  const pair = listShape((at) => (at === 0 ? key : value));
  const [pairs, object] = [listShape(() => pair), objectShape(new Map(), value)];
  return { type: 'JSON', print: (map) => (Array.isArray(map) ? pairs : object).print(map) };
}

function structField(schema: unknown): [string, Shape] {
  if (isRecord(schema) && typeof schema.field === 'string') return [schema.field, shapeOf(schema)];
  throw new Mismatch('a field of the schema has no name');
}

function shapeOf(schema: unknown): Shape {
  if (schema === null) return ANY_JSON;
  if (!isRecord(schema)) throw new Mismatch('a part of the schema is missing');
  const { type, name, parameters, items, fields } = schema;
  if (type === 'string' && name === ZONED_TIMESTAMP) return { ...STRING, type: 'TIMESTAMP' };
  const single = logicalShape(name, type, parameters) ?? SCALARS.get(type);
  if (single) return single;
  if (type === 'map') return mapShape(schema);
  if (type === 'struct' && Array.isArray(fields))
    return objectShape(new Map(fields.map(structField)), ANY_JSON);
  if (type !== 'array') throw new Mismatch("a part of the schema is none of Connect's types");
  const item = shapeOf(items);
  return listShape(() => item);
}

/** Every message repeats its schema, so shapes are kept by the schema's text. */
const known = { shapes: new Map<string, Shape>(), characters: 0 };

function cachedShapeOf(schema: unknown): Shape {
  const text = JSON.stringify(schema);
  let shape = known.shapes.get(text);
  if (shape) return shape;
  shape = shapeOf(schema);
  known.characters += text.length;
  if (known.characters > MAX_EVENT_BYTES) {
    known.shapes.clear();
    known.characters = text.length;
  }
  known.shapes.set(text, shape);
  return shape;
}

/**
 * Unwraps what Kafka Connect's JsonConverter writes, as `parseEvent(…, true)` gives it. Undefined
 * for any other event. Throws `InvalidEvent` if the payload does not match the schema.
 */
export function fromConnectJson(event: unknown): Decoded | undefined {
  if (!isRecord(event) || event.payload === undefined) return undefined;
  const { schema, payload } = event;
  const isSchema = schema === null || (isRecord(schema) && TYPES.has(schema.type));
  if (!isSchema || Object.keys(event).length !== 2) return undefined;
  try {
    const shape = cachedShapeOf(schema);
    const json = printValue(shape, payload);
    checkBytes(json);
    return { json, fields: shape.fields ?? NO_FIELDS };
  } catch (error) {
    throw asInvalidEvent(error, 'its Connect schema');
  }
}
