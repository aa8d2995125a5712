import { existsSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { FirnError } from '../../../core/errors.ts';
import { jsonOf } from '../../../core/json.ts';
import type { Log } from '../../../core/log.ts';
import { readIfExists, writeAtomically } from '../disk.ts';
import { LINE_ENDS } from '../files/lines.ts';

const FORMAT = 2;

const count = z.int().min(0);
const segmentSchema = z.object({
  /** Empty once the file is deleted, which is the local form of a topic's retention. */
  file: z.string(),
  /** The file's lines that belong to earlier segments. */
  skipped: count,
  lines: count,
  offset: count,
  time: z.number(),
  /** A hash of the file's lines, from its first to the segment's last. */
  digest: z.string(),
  /** The file's size and mtime, so that an unchanged file is not read again. */
  stamp: z.string(),
  /** How the lines were counted. Format 1 lacks it, and ended a line at any carriage return. */
  lineEnd: z.enum(LINE_ENDS).default('any'),
});
/** A range of a file's lines, and the offset of the first. */
export type Segment = z.output<typeof segmentSchema>;

export const endOf = (segments: readonly Segment[]): number => {
  const last = segments.at(-1);
  return last ? last.offset + last.lines : 0;
};

const hasNoGap = (segments: readonly Segment[]): boolean =>
  segments.every(({ offset }, at) => offset === endOf(segments.slice(Math.max(0, at - 1), at)));

const versionSchema = z.object({ format: z.int().min(1) });
const indexSchema = versionSchema.extend({ segments: z.array(segmentSchema).refine(hasNoGap) });

/** Undefined if the file is missing or damaged. */
function segmentsIn(file: string): Segment[] | undefined {
  const stored = jsonOf(readIfExists(file) ?? '');
  const format = versionSchema.safeParse(stored).data?.format ?? FORMAT;
  if (format > FORMAT)
    throw new FirnError('refused', `${file} has format ${format}`, 'upgrade Firn');
  return indexSchema.safeParse(stored).data?.segments;
}

/**
 * Stores the offset of each line of a topic's files. It is kept twice, because it cannot be rebuilt
 * from the files: a new index would give new lines the offsets of loaded ones.
 */
export class TopicIndex {
  readonly #file: string;
  readonly #copy: string;
  readonly #log: Log;

  constructor(folder: string, topic: string, log: Log) {
    this.#file = path.join(folder, `${topic}.json`);
    this.#copy = path.join(`${folder}-copy`, `${topic}.json`);
    this.#log = log;
  }

  read(): Segment[] {
    const segments = segmentsIn(this.#file);
    const copied = segmentsIn(this.#copy);
    if (segments && endOf(segments) >= endOf(copied ?? [])) return segments;
    if (copied) {
      this.#log.warn(
        { file: this.#file, copy: this.#copy },
        "the topic's index is missing, damaged or old, and is restored from its copy",
      );
      return copied;
    }
    const damaged = [this.#file, this.#copy].find((file) => existsSync(file));
    if (!damaged) return [];
    throw new FirnError(
      'bad-data',
      `the topic's index ${damaged} is damaged, and there is no good copy`,
      'restore it from a backup, or delete both buckets/ and warehouse.duckdb to load everything again; with a new index alone, events would be skipped',
    );
  }

  write(segments: readonly Segment[]): void {
    const text = JSON.stringify({ format: FORMAT, segments });
    for (const file of [this.#file, this.#copy]) {
      if (readIfExists(file) !== text) writeAtomically(file, text);
    }
  }
}
