import type { Position } from '../batch.ts';

/** Enough to hide most uploads behind reading, and few enough that a pause is soon noticed. */
const FILES_A_TURN = 16;

const backlogOf = ({ source, from }: Position): number =>
  source.end - Math.max(from, source.earliest);

export interface Share {
  readonly positions: Position[];
  readonly maxFiles: number;
}

/**
 * Deals the partitions out to at most `consumers`, who together write at most `room` files. Each
 * needs a partition that fills a batch, so that a pipeline which keeps up calls no other function.
 */
export function sharesOf(
  positions: readonly Position[],
  { consumers, batchSize, room }: { consumers: number; batchSize: number; room: number },
): Share[] {
  const large = positions.filter((position) => backlogOf(position) >= batchSize);
  const count = Math.max(1, Math.min(consumers, large.length, room));
  return Array.from({ length: count }, (_, share) => {
    // The small ones stay with the first, which is the run's own function.
    const own = positions.filter((it) => Math.max(0, large.indexOf(it)) % count === share);
    const wanted = Math.max(FILES_A_TURN, own.length);
    return { positions: own, maxFiles: Math.min(wanted, Math.floor(room / count)) };
  });
}
