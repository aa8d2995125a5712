export interface Message {
  readonly offset: number;
  /** Negative if the message has none. */
  readonly time: number;
  /** Null for a tombstone. */
  readonly value: Uint8Array | null;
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
  /** Past the messages, and past any gap after them. */
  readonly next: number;
  /** For how long the broker serves this client no more, because of its quota. */
  readonly throttledMs?: number;
}

export interface Topics {
  partitions(topic: string): Promise<Partition[]>;
  /** Some committed messages from `offset` on. A reply that gets no further says nothing of the end. */
  fetch(partition: Partition, offset: number): Promise<Fetched>;
  /** For those who watch the consumer group. It never says where to go on. */
  commit(partition: Partition, offset: number): Promise<void>;
  close(): Promise<void>;
}
