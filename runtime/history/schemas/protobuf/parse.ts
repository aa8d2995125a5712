import protobuf, { type NamespaceBase, type ReflectionObject, type Type } from 'protobufjs';
import type { RegisteredSchema } from '../../../ports/schema-registry.ts';
import { countEarlierMaps } from './declaration-order.ts';
import { protoText } from './descriptor.ts';
import { COMPILED_IMPORTS, unlistedImport } from './imports.ts';
import { SCALARS } from './scalars.ts';

export interface ParsedProtobuf {
  /** The file's own messages, in the order that message indexes count. */
  readonly messages: readonly Type[];
  /** By a nested message's full name, how many maps are declared before it. */
  readonly earlierMaps: ReadonlyMap<string, number>;
  /** Finds any message of the file or its imports. */
  find(fullName: string): Type | undefined;
}

export const messagesIn = (scope: NamespaceBase): Type[] =>
  scope.nestedArray.filter((nested) => nested instanceof protobuf.Type);

function member(scope: ReflectionObject, path: string): ReflectionObject | undefined {
  let found: ReflectionObject | undefined = scope;
  for (const name of path.split('.'))
    found = found instanceof protobuf.Namespace ? own(found, name) : undefined;
  return found;
}

const own = ({ nested = {} }: NamespaceBase, name: string): ReflectionObject | undefined =>
  Object.hasOwn(nested, name) ? nested[name] : undefined;

/** From the inside out, as protoc does. protobufjs also looks into siblings, and can pick a namesake. */
function fullNameOf(name: string, from: NamespaceBase): string | undefined {
  for (let scope: NamespaceBase | null = from; scope; scope = scope.parent) {
    if (name.startsWith('.') && scope.parent) continue;
    const found = member(scope, name.replace(/^\./, ''));
    if (found instanceof protobuf.Type || found instanceof protobuf.Enum) return found.fullName;
  }
  return undefined;
}

/** Drops services and custom options, whose types a reader of messages can do without. */
function qualifyTypes(scope: NamespaceBase, missingImports: readonly string[]): void {
  const fields = scope instanceof protobuf.Type ? scope.fieldsArray : [];
  for (const object of [...fields, ...scope.nestedArray]) {
    if (object instanceof protobuf.Service) scope.remove(object);
    else if (object instanceof protobuf.Namespace) qualifyTypes(object, missingImports);
    else if (!(object instanceof protobuf.Field)) continue;
    else if (/^\.?google\.protobuf\.\w+Options$/.test(object.extend ?? '')) scope.remove(object);
    else if (!SCALARS.has(object.type)) {
      const fullName = fullNameOf(object.type, object.declaringField?.parent ?? scope);
      if (!fullName) {
        const cause =
          missingImports.length > 0
            ? `; add ${missingImports.join(', ')} to the schema's references`
            : '';
        throw new Error(`${object.fullName} has the unknown type ${object.type}${cause}`);
      }
      object.type = fullName;
    }
  }
}

export function parseProtobuf({ text, references }: RegisteredSchema): ParsedProtobuf {
  const root = new protobuf.Root();
  const listed = new Map(references.map(({ name, text }) => [name, text]));
  const added = new Set<string>();
  const missingImports: string[] = [];
  const earlierMaps = new Map<string, number>();

  /** Adds a file and what it imports, and gives the messages that its package had by then. */
  function add(source: string): Type[] {
    const proto = protoText(source);
    const file = protobuf.parse(proto, root, { keepCase: true });
    const scope = file.package ? root.define(file.package) : root;
    for (const [name, maps] of countEarlierMaps(proto, scope.fullName)) earlierMaps.set(name, maps);
    const messages = messagesIn(scope);
    const imported = [...(file.imports ?? []), ...(file.weakImports ?? [])].map(addImport);
    // Confluent lets a file that only imports another stand for it.
    return messages.length === 0 && imported.length === 1 ? imported.flat() : messages;
  }

  function addImport(path: string): Type[] {
    if (added.has(path)) return [];
    added.add(path);
    const compiled = COMPILED_IMPORTS.get(path);
    if (compiled) {
      for (const file of ['any', 'source_context']) addImport(`google/protobuf/${file}.proto`);
      const scope = root.define('google.protobuf');
      // Each of these files repeats the types that it imports.
      const missing = Object.entries(compiled).filter(([name]) => !own(scope, name));
      scope.addJSON(Object.fromEntries(missing));
      return [];
    }
    const source = unlistedImport(path) ?? listed.get(path);
    // That is reported only if a field needs one of its types.
    if (source === undefined) missingImports.push(path);
    return add(source ?? '');
  }

  const messages = add(text);
  for (const path of listed.keys()) addImport(path);
  qualifyTypes(root, missingImports);
  root.resolveAll();
  return {
    messages,
    earlierMaps,
    find(fullName) {
      const found = member(root, fullName);
      return found instanceof protobuf.Type ? found : undefined;
    },
  };
}
