import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import path from 'node:path';
import { EVENT_FIELDS } from '../../../../model/kinds/snowplow/fields.ts';
import { FirnError } from '../../../core/errors.ts';
import { jsonOf } from '../../../core/json.ts';
import type { Log } from '../../../core/log.ts';
import { schemaRegistryId } from '../../../topics/schema-registry.ts';
import { isGzip, LINE_ENDS, type LineEnd, lineEndOf, readMessages } from '../files/lines.ts';
import { holdsRecords, readRecord } from './records.ts';
import { endOf, type Segment } from './topic-index.ts';

/** The last field of an enriched event is a time, or empty. */
const WHOLE_LAST_FIELD = /^(?:\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3,})?$/;

const isJson = (text: string): boolean => jsonOf(text) !== undefined;

/** Whether a line without a line end is complete enough to be loaded or rejected. */
function isWhole(line: Buffer): boolean {
  if (schemaRegistryId(line) !== undefined) return true;
  const text = line.toString();
  if (/^\s*[[{]/.test(text) && isJson(text)) return true;
  const fields = text.split('\t', EVENT_FIELDS.length + 1);
  return fields.length === EVENT_FIELDS.length && WHOLE_LAST_FIELD.test(fields.at(-1) ?? '');
}

/** Whether the lines are one JSON array. An array on a single line is just one bad message. */
const spanOneArray = (first: string, last: string): boolean =>
  /^\s*\[\s*(?:\{|$)/.test(first) && last.trimEnd().endsWith(']') && !isJson(first);

/** Counts a file's messages, of which `skipped` were counted before. */
async function scan(file: string, lineEnd: LineEnd, skipped: number) {
  const hash = createHash('sha1');
  let skippedDigest = '';
  let lines = 0;
  let isUnfinished = false;
  let first: Buffer | undefined;
  let last: Buffer | undefined;
  for await (const { value, hasLineEnd } of readMessages(file, lineEnd)) {
    first ??= value;
    last = value;
    // A gzip file that can be read to its end is finished.
    isUnfinished = !hasLineEnd && lines >= skipped && !isGzip(file) && !isWhole(value);
    if (isUnfinished) break;
    // Before the line gets its offset, so that it can still be corrected.
    if (lines >= skipped && holdsRecords(file))
      readRecord(value, `message ${lines + 1} of ${file}`);
    hash.update(value).update('\n');
    if (++lines === skipped) skippedDigest = hash.copy().digest('hex');
  }
  if (skipped === 0 && first && last && spanOneArray(first.toString(), last.toString())) {
    throw new FirnError(
      'bad-data',
      `${file} is one JSON array, and a topic has one message a line`,
      "replace it with the output of `jq -c '.[]'`",
    );
  }
  return { lineEnd, lines, isUnfinished, skippedDigest, digest: hash.digest('hex') };
}

/** Lines that were counted keep their offsets, so a file may have to be split as it was then. */
async function scanAfter(file: string, skipped: number, digest: string) {
  for (const lineEnd of new Set([await lineEndOf(file), ...LINE_ENDS])) {
    const scanned = await scan(file, lineEnd, skipped);
    if (scanned.skippedDigest === digest) return scanned;
  }
  throw new FirnError(
    'bad-data',
    `${file} has changed in its first ${skipped} lines, which were read before`,
    'a topic only grows: put the lines back, or rename the file to have all of it read as new messages',
  );
}

/** Adds a segment for the lines of `file` that are in none yet. */
export async function addNewLines(segments: Segment[], file: string, log: Log): Promise<void> {
  const name = path.basename(file);
  const { size, mtimeMs } = statSync(file);
  const previous = segments.findLast((segment) => segment.file === name);
  const current = `${size} ${mtimeMs}`;
  if (previous?.stamp === current) return;
  const skipped = previous ? previous.skipped + previous.lines : 0;
  const skippedDigest = previous?.digest ?? '';
  const { lines, lineEnd, digest, isUnfinished } = await scanAfter(file, skipped, skippedDigest);
  if (isUnfinished)
    log.warn({ file }, 'the last line is unfinished, and is not read until a line feed ends it');
  // With no stamp, every run reads the file again and repeats the warning.
  const stamp = isUnfinished ? '' : current;
  if (previous) previous.stamp = stamp;
  if (lines === skipped) return;
  segments.push({
    file: name,
    skipped,
    lines: lines - skipped,
    offset: endOf(segments),
    time: Math.round(mtimeMs),
    digest,
    stamp,
    lineEnd,
  });
}
