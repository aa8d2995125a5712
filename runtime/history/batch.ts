import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import type { Archive } from '../ports/archive.ts';
import type { Fetched, Message, Partition, Topics } from '../ports/topics.ts';
import { retryDelayMs } from '../topics/fetching.ts';
import { layoutOf } from './columns.ts';
import {
  chainOf,
  deadLettersFile,
  type EventsFile,
  eventsFile,
  eventsFileOf,
  type FileMetadata,
  printMetadata,
} from './files.ts';
import { LineBuffer } from './lines.ts';
import { MonthCounter } from './months.ts';
import { type ConvertedEvent, type ConverterContext, eventConverter } from './rows.ts';

/** Bounds memory, whatever the size of the events. */
const MAX_BATCH_BYTES = 64 * 1024 ** 2;
/** What a message counts for at least, so that a batch of skipped ones ends too. */
const LEAST_MESSAGE_BYTES = 64;

/** Where a partition's next file starts. */
export interface Position {
  readonly source: Partition;
  readonly from: number;
  /** The partition's earliest offset when it was first seen. */
  readonly firstSeen: number;
}

/** The events of one file, before it is written. */
export class Batch {
  readonly metadata: FileMetadata;
  /** How long to wait before asking again, if the broker stopped sending before the end. */
  pauseMs: number | undefined;
  /** The time of the last message read. */
  messageTime: number | undefined;
  readonly #batchSize: number;
  readonly #lines = new LineBuffer();
  readonly #deadLetters: string[] = [];
  readonly #months = new MonthCounter();
  #bytes = 0;

  constructor({ source, from, firstSeen }: Position, batchSize: number, layout?: string) {
    const start = Math.max(from, source.earliest);
    this.#batchSize = batchSize;
    this.metadata = {
      topic: source.topic,
      chain: chainOf(source),
      from,
      end: start,
      rows: 0,
      offsets: 0n,
      deadLetters: 0,
      tombstones: 0,
      filtered: 0,
      unfit: 0,
      // Offsets that were deleted before the partition was first seen do not count as lost.
      lost: start - (from === 0 ? Math.min(firstSeen, start) : from),
      replay: 0,
      layout,
    };
  }

  /** Whether it takes another event after `more` of them. */
  hasRoom(more = 0): boolean {
    const { rows, deadLetters } = this.metadata;
    return rows + deadLetters + more < this.#batchSize && this.#bytes < MAX_BATCH_BYTES;
  }

  add({ offset, time, value }: Message, converted: ConvertedEvent): void {
    const { metadata } = this;
    this.messageTime = time;
    let written = LEAST_MESSAGE_BYTES;
    if ('line' in converted) {
      written = this.#lines.add(converted.line);
      metadata.rows++;
      metadata.unfit += converted.unfit;
      this.#months.add(converted.line, offset);
    } else if ('letter' in converted) {
      written = converted.letter.length;
      metadata.deadLetters = this.#deadLetters.push(converted.letter);
    } else {
      metadata[converted.skipped]++;
    }
    this.#bytes += Math.max(written, value?.length ?? 0);
  }

  /** Writes the file, or adopts the one that is there. */
  async write(archive: Archive, table: string): Promise<EventsFile> {
    const metadata = { ...this.metadata, offsets: this.#months.offsets };
    // Dead letters first: once the events' file exists, no one reads this range again.
    if (this.#deadLetters.length > 0) {
      const content = Buffer.from(this.#deadLetters.splice(0).join(''));
      await archive.create(deadLettersFile(table, metadata), content, printMetadata(metadata));
    }
    const name = eventsFile(table, metadata.chain, metadata.from);
    const printed = printMetadata({ ...metadata, months: this.#months.printForMetadata() });
    return eventsFileOf(await archive.create(name, this.#lines.take(), printed));
  }
}

export type BatchReader = (position: Position) => Promise<Batch>;

export function batchReader(
  topics: Topics,
  settings: HistoryTopic,
  context: ConverterContext,
  batchSize: number,
): BatchReader {
  const convert = eventConverter(settings, context);

  async function addAll(batch: Batch, { topic, partition }: Partition, fetched: Fetched) {
    batch.metadata.end = fetched.next;
    for (const message of fetched.messages) {
      const { offset, time, value, key, headers } = message;
      if (!batch.hasRoom()) {
        batch.metadata.end = offset;
        break;
      }
      const converted = convert({ topic, partition, offset, time, value, key, headers });
      batch.add(message, converted instanceof Promise ? await converted : converted);
    }
  }

  return async (position) => {
    const { source } = position;
    const layout = layoutOf(settings, context.schemaColumns?.columns);
    const batch = new Batch(position, batchSize, layout);
    const { metadata } = batch;
    let ahead: Promise<Fetched> | undefined;
    while (metadata.end < source.end && batch.hasRoom()) {
      const fetched = await (ahead ?? topics.fetch(source, metadata.end));
      if (fetched.next <= metadata.end) {
        batch.pauseMs = retryDelayMs(fetched);
        break;
      }
      // The broker prepares the next reply while this one is converted.
      const wantsMore = fetched.next < source.end && batch.hasRoom(fetched.messages.length);
      ahead = wantsMore ? topics.fetch(source, fetched.next) : undefined;
      await allEnded(addAll(batch, source, fetched), ahead);
    }
    return batch;
  };
}

/** Like Promise.all, but a failure leaves nothing running. */
export async function allEnded<First>(first: Promise<First>, second: Promise<unknown> | undefined) {
  await Promise.allSettled([first, second]);
  await second;
  return first;
}
