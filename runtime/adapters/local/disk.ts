import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';

export const readIfExists = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'utf8') : undefined;

export const listIfExists = (folder: string, recursive = false): string[] =>
  existsSync(folder) ? readdirSync(folder, { recursive, encoding: 'utf8' }) : [];

/** Also makes the file's folder. */
export function writeAtomically(
  file: string,
  data: string | Buffer,
  options = { fsync: true },
): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileAtomic.sync(file, data, options);
}
