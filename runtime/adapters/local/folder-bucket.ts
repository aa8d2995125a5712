import { createHash } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Bucket, ListedObject, StoredObject } from '../../ports/bucket.ts';
import { listIfExists, readIfExists, writeAtomically } from './disk.ts';
import { writingTo } from './file-errors.ts';

const generationOf = (text: string): string => createHash('sha1').update(text).digest('hex');

/** A folder that stands in for a bucket. Synchronous I/O and the process lock keep calls atomic. */
export class FolderBucket implements Bucket {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  #readSync(name: string): StoredObject | undefined {
    const text = readIfExists(path.join(this.#root, name));
    return text === undefined ? undefined : { text, generation: generationOf(text) };
  }

  async read(name: string): Promise<StoredObject | undefined> {
    return this.#readSync(name);
  }

  async write(name: string, text: string, generation: string | undefined) {
    if (this.#readSync(name)?.generation !== generation) return undefined;
    await writingTo(this.#root, () => writeAtomically(path.join(this.#root, name), text));
    return generationOf(text);
  }

  async delete(name: string): Promise<void> {
    rmSync(path.join(this.#root, name), { force: true });
  }

  async list(prefix: string): Promise<ListedObject[]> {
    const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
    return listIfExists(path.join(this.#root, folder), true)
      .map((file) => folder + file.replaceAll(path.sep, '/'))
      .filter((name) => name.startsWith(prefix))
      .sort()
      .flatMap((name) => {
        const stats = statSync(path.join(this.#root, name));
        return stats.isFile() ? [{ name, bytes: stats.size, createdAt: stats.mtimeMs }] : [];
      });
  }
}
