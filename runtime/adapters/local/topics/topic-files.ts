import path from 'node:path';
import { FirnError } from '../../../core/errors.ts';
import { isFolder, visibleEntries } from '../files/table-files.ts';
import type { Segment } from './topic-index.ts';

const NOT_LINES = /\.(?:avro|parquet|bz2|lz4|snappy|xz|zip|zst)$/i;

/** A file keeps its identity when it is gzipped or unzipped. */
const plainName = (name: string): string => name.replace(/\.gz$/i, '');

const refusal = (message: string, remedy: string) => new FirnError('bad-data', message, remedy);

/** The names of a topic's files. Those in `segments` were read before, and are never refused. */
export function topicFiles(directory: string, segments: readonly Segment[]): string[] {
  const entries = visibleEntries(directory);
  const subfolder = entries.find((entry) => isFolder(entry) && visibleEntries(entry).length > 0);
  if (subfolder) {
    throw refusal(
      `${subfolder} is a subfolder, and a topic's files are not read from one`,
      `move its files into ${directory}, or start its name with _ to have it passed over`,
    );
  }
  const names = entries.filter((entry) => !isFolder(entry)).map((file) => path.basename(file));
  const known = new Set(segments.map(({ file }) => file));
  const seen = new Map<string, string>();
  for (const name of names) {
    const file = path.join(directory, name);
    const duplicate = seen.get(plainName(name));
    if (duplicate && !(known.has(duplicate) && known.has(name))) {
      throw refusal(
        `${file} is beside ${duplicate}, so the same messages would be read twice`,
        'remove one once gzip has finished, or rename the newer one if it holds other messages',
      );
    }
    if (NOT_LINES.test(name) && !known.has(name))
      throw refusal(`${file} is not lines of text`, 'replace it with a plain or gzipped text file');
    seen.set(plainName(name), name);
  }
  return names;
}

/** Updates each segment to its file's current name, or to '' if the file is gone. */
export function followFiles(segments: readonly Segment[], names: readonly string[]): void {
  const present = new Set(names);
  const known = new Set(segments.map(({ file }) => file));
  const fresh = new Map(
    names.filter((name) => !known.has(name)).map((name) => [plainName(name), name]),
  );
  for (const segment of segments) {
    if (!present.has(segment.file)) segment.file = fresh.get(plainName(segment.file)) ?? '';
  }
}
