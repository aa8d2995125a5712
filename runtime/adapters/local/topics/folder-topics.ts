import path from 'node:path';
import { FirnError } from '../../../core/errors.ts';
import type { Log } from '../../../core/log.ts';
import type { Fetched, Message, Partition, Topics } from '../../../ports/topics.ts';
import { readMessages } from '../files/lines.ts';
import { isFolder } from '../files/table-files.ts';
import { holdsRecords, readRecord } from './records.ts';
import { followFiles, topicFiles } from './topic-files.ts';
import { endOf, type Segment, TopicIndex } from './topic-index.ts';
import { addNewLines } from './topic-segments.ts';

const FETCH_BYTES = 2 * 1024 ** 2;

/** Where a fetch left off, in a topic that ended at `end`. */
interface Reader {
  readonly offset: number;
  readonly end: number;
  readonly messages: AsyncGenerator<Message>;
}

/**
 * A folder stands in for a topic, with one partition and one message a line. An index stores each
 * line's offset, so adding, appending to or deleting a file moves no other file's offsets.
 */
export class FolderTopics implements Topics {
  readonly #topics: string;
  readonly #indexes: string;
  readonly #log: Log;
  readonly #segments = new Map<string, Segment[]>();
  readonly #readers = new Map<string, Reader>();

  constructor(topics: string, indexes: string, log: Log) {
    this.#log = log;
    this.#topics = topics;
    this.#indexes = indexes;
  }

  async #refresh(topic: string): Promise<Segment[]> {
    const directory = path.join(this.#topics, topic);
    if (!isFolder(this.#topics)) {
      throw new FirnError(
        'not-found',
        `there is no folder ${this.#topics}`,
        `put the messages in ${directory}/, one a line`,
      );
    }
    const index = new TopicIndex(this.#indexes, topic, this.#log);
    const segments = index.read();
    if (!isFolder(directory))
      this.#log.warn({ folder: directory }, 'no such folder, so the topic is empty');
    const names = isFolder(directory) ? topicFiles(directory, segments) : [];
    followFiles(segments, names);
    for (const name of names) await addNewLines(segments, path.join(directory, name), this.#log);
    index.write(segments);
    this.#segments.set(topic, segments);
    return segments;
  }

  async partitions(topic: string): Promise<Partition[]> {
    const segments = await this.#refresh(topic);
    const end = endOf(segments);
    const earliest = segments.find(({ file }) => file !== '')?.offset ?? end;
    return [{ topic, topicId: `local-${topic}`, partition: 0, earliest, end }];
  }

  async *#messages(topic: string, segments: Segment[], from: number): AsyncGenerator<Message> {
    for (const { file: name, skipped, lines, offset: first, time, lineEnd } of segments) {
      if (name === '' || first + lines <= from) continue;
      const file = path.join(this.#topics, topic, name);
      const isRecords = holdsRecords(name);
      let offset = first - skipped;
      for await (const { value } of readMessages(file, lineEnd)) {
        if (offset >= Math.max(first, from))
          yield { offset, time, ...(isRecords ? readRecord(value, file) : { value }) };
        if (++offset === first + lines) break;
      }
      if (offset < first + lines)
        throw new FirnError('bad-data', `${file} lost lines while it was read`, 'put them back');
    }
  }

  /** A fetch below the topic's end always advances or throws. */
  async fetch({ topic }: Partition, offset: number): Promise<Fetched> {
    const segments = this.#segments.get(topic) ?? (await this.#refresh(topic));
    const end = endOf(segments);
    let reader = this.#readers.get(topic);
    // Keep a reader only while it has more. An ended or failed one would look like the topic's end.
    this.#readers.delete(topic);
    if (reader?.offset !== offset || reader.end !== end) {
      await reader?.messages.return(undefined);
      reader = { offset, end, messages: this.#messages(topic, segments, offset) };
    }
    const messages: Message[] = [];
    let next = offset;
    for (let bytes = 0; bytes < FETCH_BYTES; ) {
      const { done, value: message } = await reader.messages.next();
      if (done) return { messages, next: end };
      messages.push(message);
      next = message.offset + 1;
      bytes += message.value?.length ?? 0;
    }
    this.#readers.set(topic, { ...reader, offset: next });
    return { messages, next };
  }

  /** A folder has no consumer group to commit to. */
  async commit(): Promise<void> {}

  async close(): Promise<void> {
    for (const { messages } of this.#readers.values()) await messages.return(undefined);
    this.#readers.clear();
  }
}
