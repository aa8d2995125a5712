import { isRecord, type JsonRow } from '../../../core/json.ts';

/** Keywords whose keys are names, and whose values are schemas. */
const BY_NAME = new Set([
  'properties',
  'patternProperties',
  'definitions',
  '$defs',
  'dependencies',
  'dependentSchemas',
  'dependentRequired',
]);
const DATA = new Set(['enum', 'const', 'default', 'examples']);
const BOUNDS = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' };

const mapValues = (object: JsonRow, map: (value: unknown, key: string) => unknown): JsonRow =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));

/** What the files of one schema share. */
export interface SchemaFiles {
  /** The address of each of the registry's references, by its name. */
  readonly addresses: ReadonlyMap<string, string>;
  /** Each `$id` that a file has claimed. ajv refuses a second claim, which producers ignore. */
  readonly ids: Set<string>;
  /** Up to draft 7, whatever stands beside a `$ref` is ignored. ajv still checks a `type`. */
  readonly isUpToDraft7: boolean;
}

/**
 * Rewrites draft 4's keywords for ajv, and drops those to which only ajv gives a meaning. A `$ref`
 * that names one of the registry's references gets its address, whatever `$id` is around it.
 */
export function modernize(root: unknown, { addresses, ids, isUpToDraft7 }: SchemaFiles): unknown {
  const anchors = new Set<string>();
  const isDraft4 = isRecord(root) && String(root.$schema).includes('draft-04');

  function rewrite(node: unknown): unknown {
    if (Array.isArray(node)) return node.map(rewrite);
    if (!isRecord(node)) return node;
    const { $async: _, ...schema } = mapValues(node, (value, keyword) => {
      if (DATA.has(keyword)) return value;
      return BY_NAME.has(keyword) && isRecord(value) ? mapValues(value, rewrite) : rewrite(value);
    });
    if (isDraft4 && typeof schema.id === 'string') schema.$id = schema.id;
    if (typeof schema.$id === 'string') {
      const claimed = schema.$id.startsWith('#') ? anchors : ids;
      if (claimed.has(schema.$id)) delete schema.$id;
      else claimed.add(schema.$id);
    }
    if (isUpToDraft7 && typeof schema.$ref === 'string') delete schema.type;
    if (schema.nullable !== true || schema.type === undefined) delete schema.nullable;
    for (const [exclusive, bound] of Object.entries(BOUNDS)) {
      if (typeof schema[exclusive] === 'boolean')
        schema[exclusive] = schema[exclusive] ? schema[bound] : undefined;
    }
    if (typeof schema.$ref === 'string') {
      schema.$ref = schema.$ref.replace(
        /^[^#]+/,
        (name) => addresses.get(name) ?? addresses.get(name.replace(/^\.\//, '')) ?? name,
      );
    }
    return schema;
  }

  return rewrite(root);
}
