import pLimit from 'p-limit';
import { RowBuffer } from './row-buffer.ts';

/** Runs `work` once a slot is free. The slot's buffer is its own until it ends. */
export type WithSlot = (work: (buffer: RowBuffer) => Promise<void>) => Promise<void>;

/** Bounds the batches that are being fetched, transformed or sent at once, and so their memory. */
export function batchSlots(count: number): WithSlot {
  const limit = pLimit(count);
  const free: RowBuffer[] = [];
  return (work) =>
    limit(async () => {
      const buffer = free.pop() ?? new RowBuffer();
      try {
        await work(buffer);
      } finally {
        free.push(buffer);
      }
    });
}
