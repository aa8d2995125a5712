import type { Clock } from '../core/clock.ts';
import type { Archive } from '../ports/archive.ts';
import type { Partition } from '../ports/topics.ts';
import { allEnded, type Batch, type BatchReader, type Position } from './batch.ts';
import type { EventsFile } from './files.ts';

/** What one function reads of a topic before the run stores its progress and looks at other topics. */
export interface Turn {
  readonly table: string;
  readonly positions: readonly Position[];
  readonly maxFiles: number;
  /** No batch starts after this time. */
  readonly deadline: number;
}

export interface ArchivedBatch {
  readonly source: Partition;
  /** Undefined if the broker sent nothing. */
  readonly file?: EventsFile | undefined;
  /** How long to wait before asking again, if the broker stopped sending before the end. */
  readonly pauseMs?: number | undefined;
  /** The time of the last message read. */
  readonly messageTime?: number | undefined;
}

const isEmpty = ({ metadata }: Batch, { source, from }: Position): boolean =>
  metadata.end === Math.max(from, source.earliest) && metadata.lost === 0;

/** Archives a batch of each partition in rotation. It reads the next while the last is written. */
export async function takeTurn(
  { archive, clock }: { archive: Archive; clock: Clock },
  readBatch: BatchReader,
  { table, positions, maxFiles, deadline }: Turn,
  onBatch: (archived: ArchivedBatch) => Promise<void>,
): Promise<void> {
  const queue = [...positions];
  /** Where each partition's last file really ends. That may be another consumer's file. */
  const ends = new Map(positions.map(({ source, from }) => [source, from]));
  let writing: Promise<void> | undefined;

  async function write(source: Partition, batch: Batch): Promise<void> {
    const file = await batch.write(archive, table);
    ends.set(source, file.end);
    await onBatch({ source, file, pauseMs: batch.pauseMs, messageTime: batch.messageTime });
  }

  for (let files = 0; files < maxFiles && clock.now() < deadline; ) {
    const position = queue.shift();
    if (!position) break;
    const { source, from } = position;
    const batch = await allEnded(readBatch(position), writing);
    // It was read from where our own batch ended, and is of no use if another file took that place.
    if (ends.get(source) !== from) continue;
    const { pauseMs, metadata } = batch;
    if (isEmpty(batch, position)) {
      await onBatch({ source, pauseMs });
      continue;
    }
    writing = write(source, batch);
    files++;
    if (pauseMs === undefined && metadata.end < source.end)
      queue.push({ ...position, from: metadata.end });
  }
  await writing;
}
