import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Clock } from '../../core/clock.ts';
import {
  type Archive,
  type ArchivedFile,
  chunksOf,
  type FileContent,
} from '../../ports/archive.ts';
import { listIfExists, readIfExists, writeAtomically } from './disk.ts';

/** A folder that stands in for the archive bucket. The files' metadata is in `.metadata/`. */
export class FolderArchive implements Archive {
  readonly root: string;
  readonly #clock: Clock;

  constructor(root: string, clock: Clock) {
    this.root = root;
    this.#clock = clock;
  }

  #sidecar(name: string): string {
    return path.join(this.root, '.metadata', `${name}.json`);
  }

  #describe(name: string): ArchivedFile {
    const sidecar = readIfExists(this.#sidecar(name));
    const stored = sidecar === undefined ? { createdAt: 0, metadata: {} } : JSON.parse(sidecar);
    return { ...stored, name, bytes: statSync(path.join(this.root, name)).size };
  }

  async create(
    name: string,
    content: FileContent,
    metadata: Record<string, string>,
  ): Promise<ArchivedFile> {
    const file = path.join(this.root, name);
    if (!existsSync(file)) {
      // The metadata goes first: after a crash, metadata without a file is simply overwritten.
      const sidecar = JSON.stringify({ createdAt: this.#clock.now(), metadata });
      writeAtomically(this.#sidecar(name), sidecar);
      writeAtomically(file, Buffer.concat(chunksOf(content)));
    }
    return this.#describe(name);
  }

  /** `prefix` is a folder. Only `.jsonl` files are listed, as a transfer loads only those. */
  async list(prefix: string): Promise<ArchivedFile[]> {
    return listIfExists(path.join(this.root, prefix))
      .filter((name) => name.endsWith('.jsonl'))
      .sort()
      .map((name) => this.#describe(prefix + name));
  }

  async read(name: string): Promise<string> {
    return readFileSync(path.join(this.root, name), 'utf8');
  }

  async delete(name: string): Promise<void> {
    rmSync(path.join(this.root, name), { force: true });
    rmSync(this.#sidecar(name), { force: true });
  }
}
