import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { FirnError } from '../../../core/errors.ts';
import type {
  RegisteredSchema,
  SchemaId,
  SchemaRegistry,
  SchemaType,
} from '../../../ports/schema-registry.ts';
import { decodeFile } from '../files/lines.ts';
import { isFolder } from '../files/table-files.ts';

const TYPES: Readonly<Record<string, SchemaType>> = {
  '.avsc': 'AVRO',
  '.proto': 'PROTOBUF',
  '.json': 'JSON',
};

/** A JSON Schema's reference is often named like a class, with no extension. */
const isBareName = (folder: string, name: string): boolean =>
  !path.basename(name).includes('.') && !isFolder(path.join(folder, name));

/** A folder stands in for the registry. `7.avsc` has the id 7, and `7/` holds what it refers to. */
export class FolderRegistry implements SchemaRegistry {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  #schemaFiles(): string[] {
    if (isFolder(this.#folder))
      return readdirSync(this.#folder).filter((name) => path.extname(name) in TYPES);
    const remedy = 'create it, with each schema as <id>.avsc, <id>.proto or <id>.json';
    throw new FirnError('not-found', `there is no folder ${this.#folder}`, remedy);
  }

  #read(...parts: string[]): string {
    const file = path.join(this.#folder, ...parts);
    try {
      return decodeFile(readFileSync(file));
    } catch (cause) {
      throw new FirnError('bad-data', `${file} cannot be read as text`, 'save it as UTF-8', {
        cause,
      });
    }
  }

  async schema(id: SchemaId): Promise<RegisteredSchema | undefined> {
    const [file, other] = this.#schemaFiles().filter((it) => path.parse(it).name === `${id}`);
    const type = file && TYPES[path.extname(file)];
    if (!type) return undefined;
    if (other) throw new FirnError('bad-data', `${file} and ${other} have one id`, 'remove one');
    const folder = path.join(this.#folder, `${id}`);
    const names = isFolder(folder)
      ? readdirSync(folder, { recursive: true, encoding: 'utf8' })
      : [];
    const references = names
      .filter(
        (name) =>
          path.extname(name) === path.extname(file) ||
          (type === 'JSON' && isBareName(folder, name)),
      )
      .sort()
      .map((name) => ({ name: name.replaceAll(path.sep, '/'), text: this.#read(`${id}`, name) }));
    return { type, text: this.#read(file), references };
  }

  async check(): Promise<string> {
    return `${this.#schemaFiles().length} schemas in ${this.#folder}`;
  }
}
