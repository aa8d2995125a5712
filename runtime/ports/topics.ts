export type Header = readonly [name: Uint8Array | null, value: Uint8Array | null];

export interface Message {
  readonly offset: number;
  /** The message's timestamp. Negative if it has none. */
  readonly time: number;
  /** Null for a tombstone. */
  readonly value: Uint8Array | null;
  readonly key?: Uint8Array | null;
  /** In the producer's order. A name may repeat. */
  readonly headers?: readonly Header[];
}

export interface Partition {
  readonly topic: string;
  /** Changes when the topic is deleted and made again. */
  readonly topicId: string;
  readonly partition: number;
  readonly earliest: number;
  /** The offset after the last committed message. */
  readonly end: number;
}

export interface Fetched {
  readonly messages: Message[];
  /** The offset to fetch next: past the messages, and past any gap after them. */
  readonly next: number;
  /** How long the broker will send this client nothing, because of its quota. */
  readonly throttledMs?: number;
}

export interface Topics {
  partitions(topic: string): Promise<Partition[]>;
  /** Fetches committed messages from `offset` on. An empty reply does not prove the end. */
  fetch(partition: Partition, offset: number): Promise<Fetched>;
  /** Commits for the consumer group's monitoring only. Firn never resumes from this offset. */
  commit(partition: Partition, offset: number): Promise<void>;
  close(): Promise<void>;
}
