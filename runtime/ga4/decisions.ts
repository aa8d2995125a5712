import type { Step } from '../staged/run.ts';

/** How a slice is loaded, and why. */
export type Decision = Pick<Step, 'action' | 'read' | 'reason'>;

/** The table as it stands, which leaves the slice without a cursor. */
export const snapshot = ({ streaming }: { streaming: boolean }, reason: string): Decision => ({
  action: 'replace',
  read: { by: streaming ? 'query' : 'extract' },
  reason,
});

/** Every row committed before `until`, which becomes the slice's cursor. */
export const upTo = (until: number, reason: string): Decision => ({
  action: 'replace',
  read: { by: 'appends', from: null, until },
  reason,
});
