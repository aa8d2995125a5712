import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Bucket, ListedObject, StoredObject } from '../../ports/bucket.ts';

const generationOf = (text: string): string => createHash('sha1').update(text).digest('hex');

/** A folder in a bucket's place. Its calls never interleave, and the process lock does the rest. */
export class FolderBucket implements Bucket {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  #readNow(name: string): StoredObject | undefined {
    const file = path.join(this.#root, name);
    if (!existsSync(file)) return undefined;
    const text = readFileSync(file, 'utf8');
    return { text, generation: generationOf(text) };
  }

  async read(name: string): Promise<StoredObject | undefined> {
    return this.#readNow(name);
  }

  async write(name: string, text: string, generation: string | undefined) {
    if (this.#readNow(name)?.generation !== generation) return undefined;
    const file = path.join(this.#root, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileAtomic.sync(file, text);
    return generationOf(text);
  }

  async delete(name: string): Promise<void> {
    rmSync(path.join(this.#root, name), { force: true });
  }

  async list(prefix: string): Promise<ListedObject[]> {
    const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
    const directory = path.join(this.#root, folder);
    if (!existsSync(directory)) return [];
    return readdirSync(directory, { recursive: true, encoding: 'utf8' })
      .map((file) => folder + file.replaceAll(path.sep, '/'))
      .filter((name) => name.startsWith(prefix))
      .sort()
      .flatMap((name) => {
        const stats = statSync(path.join(this.#root, name));
        return stats.isFile() ? [{ name, bytes: stats.size, createdAt: stats.mtimeMs }] : [];
      });
  }
}
