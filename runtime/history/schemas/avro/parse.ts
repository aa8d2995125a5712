import avsc, { type ForSchemaOptions, type Schema, type Type } from 'avsc';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import type { RegisteredSchema } from '../../../ports/schema-registry.ts';

export interface ParsedAvro {
  readonly root: Type;
  /** Each type as the schema wrote it, because avsc drops `logicalType` and Connect's attributes. */
  readonly written: ReadonlyMap<Type, JsonRow>;
}

const isDefinition = ({ type }: JsonRow): boolean =>
  ['record', 'error', 'enum', 'fixed'].includes(String(type));

/**
 * Leaves out what a reader does not need and avsc is stricter about than a registry: defaults, and
 * the spelling of fields and symbols.
 */
function essentials(schema: JsonRow) {
  const { type, name, namespace, fields, symbols, items, values, size } = schema;
  return {
    type,
    items,
    values,
    size,
    // Some tools also name lists and maps, and repeat those names.
    name: isDefinition(schema) ? name : undefined,
    namespace: String(name).includes('.') ? undefined : (namespace ?? undefined),
    symbols: Array.isArray(symbols) ? symbols.map((_, at) => `s${at}`) : symbols,
    fields: Array.isArray(fields)
      ? fields.map((field, at) => ({ name: `f${at}`, type: isRecord(field) ? field.type : field }))
      : fields,
  };
}

/** avsc checks the schema, and resolves the names in it and in its references. */
export function parseAvro({ text, references }: RegisteredSchema): ParsedAvro {
  const written = new Map<Type, JsonRow>();
  const registry: Record<string, Type> = Object.create(null);
  const stripped = new Set<unknown>();

  function typeHook(schema: unknown, options: ForSchemaOptions): Type | undefined {
    // Like Java, find a type that has no namespace from inside one, and take `{"type": "Name"}`.
    const named = (name: unknown) =>
      registry[`${options.namespace}.${name}`] ?? registry[`${name}`];
    if (typeof schema === 'string') return named(schema);
    if (!isRecord(schema) || stripped.has(schema)) return undefined;
    if (!isDefinition(schema) && named(schema.type)?.name) return named(schema.type);
    const plain = essentials(schema);
    stripped.add(plain);
    const type = avsc.Type.forSchema(plain as Schema, options);
    written.set(type, schema);
    return type;
  }

  const parse = (json: string) =>
    avsc.Type.forSchema(JSON.parse(json), { registry, typeHook, wrapUnions: true });
  for (const reference of references) parse(reference.text);
  return { root: parse(text), written };
}
