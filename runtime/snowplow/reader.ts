import type { ChannelStatus } from './ports.ts';

export const BATCH_BYTES = 2 * 1024 ** 2;

/** The messages of one batch. */
export interface MessageBatch {
  readonly messages: readonly Uint8Array[];
  /** The name of the batch's files in the bucket. */
  readonly label: string;
  /** The time of the batch's oldest message. */
  readonly time: number;
  readonly token: string;
  /** Called for each batch in order, once all its messages are committed or in the bucket. */
  acknowledge(committed: ChannelStatus): void;
}

/** Saves batches that may hold rows which Snowflake rejected, and counts those rows. */
export type OnRejected = (batches: MessageBatch[], rejected: number) => Promise<void>;

/** Where one channel's messages come from. */
export interface MessageReader {
  /**
   * Forgets what it has handed out, and resumes after the committed token. If Snowflake rejected
   * rows that were never saved, it first passes their batches to `onRejected`. `predecessors` are
   * the channels that loaded the same messages under another pipeline's name.
   */
  resume(
    status: ChannelStatus,
    onRejected: OnRejected,
    predecessors: readonly ChannelStatus[],
  ): Promise<void>;
  /** How its channel's name ends under any pipeline name. Absent if the source has no offsets. */
  readonly channelSuffix?: string;
  /**
   * Reads what is available. With `more`, the next call need not wait. With `isStalled`, the source
   * is holding messages back.
   */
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
