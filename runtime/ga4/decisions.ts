import type { PlannedLoad } from '../staged/run.ts';

/** How a slice is loaded, and why. */
export type Decision = Pick<PlannedLoad, 'action' | 'read' | 'reason'>;

/** Loads the table as it stands, which leaves the slice without a cursor. */
export const replaceBySnapshot = (
  { streaming }: { streaming: boolean },
  reason: string,
): Decision => ({
  action: 'replace',
  read: { by: streaming ? 'query' : 'extract' },
  reason,
});

/** Loads every row committed before `until`, which becomes the slice's cursor. */
export const replaceUpTo = (until: number, reason: string): Decision => ({
  action: 'replace',
  read: { by: 'appends', from: null, until },
  reason,
});
