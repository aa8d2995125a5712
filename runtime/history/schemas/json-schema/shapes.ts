import type { HistoryType } from '../../../../model/kinds/history/config.ts';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import {
  ANY_JSON,
  listShape,
  logicalShape,
  objectShape,
  plainJson,
  type Shape,
} from '../connect-values.ts';
import type { SchemaField } from '../fields.ts';
import { ZONED_TIMESTAMP } from '../logical-types.ts';
import type { Located, Validator } from './validator.ts';

/** One of the schemas that a value must all match. */
interface Part extends Located {
  readonly schema: JsonRow;
}

const COLUMNS: ReadonlyMap<unknown, HistoryType> = new Map([
  ['string', 'STRING'],
  ['boolean', 'BOOLEAN'],
  ['integer', 'INTEGER'],
  ['number', 'FLOAT'],
  ['integer,number', 'FLOAT'],
]);
const TIME_COLUMNS: ReadonlyMap<unknown, HistoryType> = new Map([
  ['date-time', 'TIMESTAMP'],
  ['date', 'DATE'],
]);

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const isNull = (schema: unknown): boolean => isRecord(schema) && schema.type === 'null';

function typeOfValue(value: unknown): string {
  if (value === null) return 'null';
  return Number.isInteger(value) ? 'integer' : typeof value;
}

/** The types besides null that a schema allows, or that its listed values have. */
function typesOf({ type, enum: values, const: only }: JsonRow): string {
  const listed = only === undefined ? listOf(values) : [only];
  const types = type ? [type].flat() : listed.map(typeOfValue);
  return [...new Set(types)]
    .filter((name) => name !== 'null')
    .sort()
    .join();
}

function columnOf(schemas: readonly JsonRow[], isUpToDraft7: boolean): HistoryType {
  const type = schemas.map((schema) => COLUMNS.get(typesOf(schema))).find(Boolean) ?? 'JSON';
  const isWide = ({ minimum, maximum }: JsonRow) =>
    Number(maximum) > 2 ** 63 || Number(minimum) < -(2 ** 63);
  if (type === 'INTEGER' && schemas.some(isWide)) return 'NUMERIC';
  if (type !== 'STRING') return type;
  if (schemas.some(({ title }) => title === ZONED_TIMESTAMP)) return 'TIMESTAMP';
  const time = schemas.map(({ format }) => TIME_COLUMNS.get(format)).find(Boolean);
  return isUpToDraft7 && time ? time : type;
}

/** Confluent's converter writes a Connect type's name as the title. */
const markedShape = (schema: JsonRow): Shape | undefined =>
  logicalShape(
    schema.title,
    schema.type === 'object' ? 'struct' : schema['connect.type'],
    schema['connect.parameters'],
  );

/** One field for each name. It is JSON if the branches disagree, unless the schema itself types it. */
function merged(all: readonly SchemaField[], own: readonly SchemaField[]): SchemaField[] {
  const byName = new Map<string, SchemaField>();
  for (const field of all) {
    const { name, type } = field;
    const earlier = byName.get(name);
    if (!earlier) byName.set(name, field);
    else if (earlier.type !== type && !own.includes(earlier))
      byName.set(name, { name, type: 'JSON' });
  }
  return [...byName.values()];
}

/** The columns of a schema's values. `isMarked` says whether any is a logical type of Connect. */
export function shapeOfSchema(validator: Validator) {
  const { root, isUpToDraft7, resolve, find } = validator;
  const numbers = new Map<JsonRow, number>();
  const shapes = new Map<string, Shape>();
  let isMarked = false;

  function inside({ base }: Located, schema: unknown): Located {
    const id = isRecord(schema) ? schema.$id : undefined;
    return { schema, base: typeof id === 'string' ? resolve(base, id) : base };
  }

  function partsOf({ schema, base }: Located, seen: Set<unknown>): Part[] {
    if (!isRecord(schema) || seen.has(schema)) return [];
    seen.add(schema);
    const target = typeof schema.$ref === 'string' && find(resolve(base, schema.$ref));
    const referred = target ? partsOf(target, seen) : [];
    if (schema.$ref !== undefined && isUpToDraft7) return referred;
    const choices = [schema.oneOf, schema.anyOf].map((of) => listOf(of).filter((s) => !isNull(s)));
    const inner = [...listOf(schema.allOf), ...choices.filter((of) => of.length === 1).flat()];
    const part = { schema, base };
    return [part, ...referred, ...inner.flatMap((each) => partsOf(inside(part, each), seen))];
  }

  function containerShape(parts: readonly Part[]): Shape {
    const under = (pick: (schema: JsonRow) => unknown) =>
      shapeOf(parts.map((part) => inside(part, pick(part.schema))));
    const propertiesOf = ({ properties }: JsonRow) => (isRecord(properties) ? properties : {});
    const names = new Set(parts.flatMap(({ schema }) => Object.keys(propertiesOf(schema))));
    const object = objectShape(
      new Map([...names].map((name) => [name, under((schema) => propertiesOf(schema)[name])])),
      under((schema) => !schema.patternProperties && schema.additionalProperties),
    );
    const item = under((schema) => !schema.prefixItems && schema.items);
    const list = listShape(() => item);
    const shapeFor = (value: unknown) =>
      Array.isArray(value) ? list : isRecord(value) ? object : ANY_JSON;
    return { ...object, print: (value) => shapeFor(value).print(value) };
  }

  function numberOf({ schema }: Part): number | undefined {
    if (!numbers.has(schema)) numbers.set(schema, numbers.size);
    return numbers.get(schema);
  }

  function shapeOf(all: readonly Located[]): Shape {
    const seen = new Set<unknown>();
    const parts = all.flatMap((located) => partsOf(located, seen));
    const schemas = parts.map(({ schema }) => schema);
    const marked = schemas.map(markedShape).find(Boolean);
    isMarked ||= marked !== undefined;
    if (marked) return marked;
    const type = columnOf(schemas, isUpToDraft7);
    const containers = parts.filter(
      ({ schema: s }) => s.properties ?? s.additionalProperties ?? s.items,
    );
    if (type !== 'JSON' || containers.length === 0) return { type, print: plainJson };

    const key = containers.map(numberOf).join();
    const known = shapes.get(key);
    if (known) return known;
    // What the object's own fields find, if they refer back to it.
    shapes.set(key, { type, print: (value) => shape.print(value) });
    const shape = containerShape(containers);
    shapes.set(key, shape);
    return shape;
  }

  /** A topic with several types of event has a union as its schema, and gets the fields of each. */
  function fieldsOf(located: Located, seen: Set<unknown>): SchemaField[] {
    const branches = partsOf(located, seen).flatMap((part) =>
      [...listOf(part.schema.oneOf), ...listOf(part.schema.anyOf)].map((it) => inside(part, it)),
    );
    return [...(shapeOf([located]).fields ?? []), ...branches.flatMap((it) => fieldsOf(it, seen))];
  }

  const shape = shapeOf([root]);
  // Taken first, since a type inside a union is not converted.
  const converted = { shape, isMarked };
  return { ...converted, fields: merged(fieldsOf(root, new Set()), shape.fields ?? []) };
}
