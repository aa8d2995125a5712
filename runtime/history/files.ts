import { z } from 'zod';
import { deadLettersPrefix, eventsPrefix } from '../../model/kinds/history/settings.ts';
import { digestOf } from '../core/digest.ts';
import { FirnError } from '../core/errors.ts';
import type { ArchivedFile } from '../ports/archive.ts';
import type { Partition } from '../ports/topics.ts';

// The archive's format. A partition's files form a chain: each is named by where the one before
// ends, so of two consumers at one offset only one can create the next, and the other adopts it.

export const ARCHIVE_FORMAT = '1';
const padded = (offset: number): string => String(offset).padStart(16, '0');

export const chainOf = ({ topicId, partition }: Partition): string => `${topicId}_${partition}`;

export const partitionOf = (chain: string): string => chain.slice(chain.lastIndexOf('_') + 1);

export const eventsFile = (table: string, chain: string, from: number): string =>
  `${eventsPrefix(table)}${chain}_${padded(from)}.jsonl`;

/** Named by content: a racing consumer may have cut the batch elsewhere, or had another config. */
export const deadLettersFile = (
  table: string,
  { chain, from, end, rows, offsets }: FileMetadata,
): string =>
  `${deadLettersPrefix(table)}${chain}_${padded(from)}_${padded(end)}_${digestOf([rows, `${offsets}`]).slice(0, 8)}.jsonl`;

export const replayFile = (table: string, { chain, from }: FileMetadata, replay: number): string =>
  `${eventsPrefix(table)}${chain}_${padded(from)}_replay${replay}.jsonl`;

const count = z.coerce.number().int();
const fileMetadataSchema = z.object({
  topic: z.string(),
  chain: z.string(),
  from: count,
  end: count,
  rows: count,
  /** The sum of the rows' offsets. */
  offsets: z.coerce.bigint(),
  deadLetters: count,
  /** Those that were skipped. One that is kept is a row. */
  tombstones: count,
  filtered: count.default(0),
  /** Values that did not fit a column from a schema. */
  unfit: count.default(0),
  /** Offsets that Kafka deleted before they were read. */
  lost: count,
  /** 0 for an original file; otherwise the number of the replay of that range's dead letters. */
  replay: count,
  /** The rows and offsets by month; see `MonthCounter`. */
  months: z.string().optional(),
  /** A digest of the columns and field lists that its rows were made with; see `layoutOf`. */
  layout: z.string().optional(),
});
/** What a file's metadata says about it. */
export type FileMetadata = z.output<typeof fileMetadataSchema>;
export type EventsFile = FileMetadata & Omit<ArchivedFile, 'metadata'>;

export const printMetadata = (fields: FileMetadata): Record<string, string> => ({
  format: ARCHIVE_FORMAT,
  ...Object.fromEntries(
    Object.entries(fileMetadataSchema.parse(fields)).flatMap(([key, value]) =>
      value === undefined ? [] : [[key, String(value)]],
    ),
  ),
});

export function eventsFileOf({ name, createdAt, bytes, metadata }: ArchivedFile): EventsFile {
  const fields = fileMetadataSchema.safeParse(metadata).data;
  if (fields && metadata.format === ARCHIVE_FORMAT) return { ...fields, name, createdAt, bytes };
  throw new FirnError(
    'bad-data',
    `${name} is not an archive file of format ${ARCHIVE_FORMAT}`,
    'move it out of the archive, or upgrade Firn if a newer release wrote it',
  );
}

/** For a file that only repeats or completes another, whose counts must not be taken twice. */
export const NOTHING_SKIPPED = { deadLetters: 0, tombstones: 0, filtered: 0, unfit: 0, lost: 0 };

export const linesOf = (text: string): string[] => text.split('\n').filter(Boolean);

/** Stops a rebuild of `table` whose files did not give the `rows` that their metadata counts. */
export function ensureArchivedRows(table: string, loaded: number, rows: number): void {
  if (loaded === rows) return;
  throw new FirnError(
    'bad-data',
    `the archive's files gave ${loaded} rows, not ${rows}, so ${table} is left as it was`,
    'restore any file that was edited',
  );
}
