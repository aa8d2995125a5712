import type { ChannelStatus } from './ports.ts';

export const BATCH_BYTES = 2 * 1024 ** 2;

/** The messages of one batch. */
export interface MessageBatch {
  readonly messages: readonly Uint8Array[];
  /** Names its files in the bucket. */
  readonly label: string;
  /** Of its oldest message. */
  readonly time: number;
  readonly token: string;
  /** Called, in order, once all is committed or in the bucket. */
  acknowledge(committed: ChannelStatus): void;
}

/** Saves batches that may hold rows which Snowflake rejected, and counts those rows. */
export type OnRejected = (batches: MessageBatch[], rejected: number) => Promise<void>;

/** Where one channel's messages come from. */
export interface MessageReader {
  /**
   * Forgets what it has handed out, and goes on after the committed token. If Snowflake rejected
   * rows that no one has kept, it first passes their batches to `keep`. `predecessors` are the
   * channels that loaded the same messages under another pipeline's name.
   */
  resume(
    status: ChannelStatus,
    onRejected: OnRejected,
    predecessors: readonly ChannelStatus[],
  ): Promise<void>;
  /** How the names of its channels end, whatever the pipeline is called. None if it has no offsets. */
  readonly channelSuffix: string | undefined;
  /** What there is now. `more` says that the next call need not wait, and `isStalled` that the source is holding messages back. */
  read(): Promise<{ batches: MessageBatch[]; more: boolean; isStalled?: boolean }>;
  /** Whether it has handed out all that a single run takes. */
  readonly isDrained: boolean;
}

/** How many of the first items make one batch. */
export function batchLength(sizes: Iterable<number>): number {
  let count = 0;
  let bytes = 0;
  for (const size of sizes) {
    bytes += size;
    if (count > 0 && bytes > BATCH_BYTES) break;
    count++;
  }
  return count;
}
