import type { RecordsBatch } from '@platformatic/kafka';
import type { Message } from '../../ports/topics.ts';

const LOG_APPEND_TIME = 0b1000;
const TRANSACTIONAL = 0b1_0000;
const CONTROL = 0b10_0000;

/**
 * The committed messages of a fetch, from `offset` on. The client's own filter lets aborted ones
 * through when a producer has two aborted transactions in a fetch, or one ends after it.
 */
export function committedMessages(
  batches: readonly RecordsBatch[],
  aborted: readonly { producerId: bigint; firstOffset: bigint }[],
  offset: number,
): { messages: Message[]; next: number } {
  const starts = aborted.toSorted((a, b) => Number(a.firstOffset - b.firstOffset));
  const aborting = new Set<bigint>();
  const messages: Message[] = [];
  let next = offset;
  for (const { attributes, producerId, records, ...batch } of batches) {
    const first = Number(batch.firstOffset);
    const end = first + batch.lastOffsetDelta + 1;
    next = Math.max(next, end);
    for (let start = starts[0]; start && start.firstOffset < end; start = starts[0]) {
      aborting.add(start.producerId);
      starts.shift();
    }
    // A producer has one transaction at a time, so its next marker ends the aborted one.
    if (attributes & CONTROL) aborting.delete(producerId);
    if (attributes & CONTROL || (attributes & TRANSACTIONAL && aborting.has(producerId))) continue;
    for (const { offsetDelta, timestampDelta, value, key, headers } of records) {
      if (first + offsetDelta < offset) continue;
      const time =
        attributes & LOG_APPEND_TIME ? batch.maxTimestamp : batch.firstTimestamp + timestampDelta;
      messages.push({ offset: first + offsetDelta, time: Number(time), value, key, headers });
    }
  }
  return { messages, next };
}
