import type { Message } from '../../ports/topics.ts';
import type { RecordBatch } from './record-batches.ts';

export interface AbortedTransaction {
  readonly producerId: bigint;
  readonly firstOffset: bigint;
}

/**
 * The committed messages of a fetch, from `offset` on. The client's own filter lets aborted ones
 * through when a producer has two aborted transactions in a fetch, or one ends after it.
 */
export function committedMessages(
  batches: readonly RecordBatch[],
  aborted: readonly AbortedTransaction[],
  offset: number,
): { messages: Message[]; next: number } {
  const starts = aborted.toSorted((a, b) => Number(a.firstOffset - b.firstOffset));
  const aborting = new Set<bigint>();
  const messages: Message[] = [];
  let next = offset;
  for (const batch of batches) {
    const { end, producerId, isControl, isTransactional } = batch;
    next = Math.max(next, end);
    for (let start = starts[0]; start && start.firstOffset < end; start = starts[0]) {
      aborting.add(start.producerId);
      starts.shift();
    }
    // A producer has one transaction at a time, so its next marker ends the aborted one.
    if (isControl) aborting.delete(producerId);
    if (isControl || (isTransactional && aborting.has(producerId))) continue;
    for (const message of batch.messages()) if (message.offset >= offset) messages.push(message);
  }
  return { messages, next };
}
