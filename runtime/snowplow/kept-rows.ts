import type { KeptRows } from './ports.ts';

/** Keeps a copy of the rows as they are. */
export function keptCopy(rows: Buffer): KeptRows {
  const copy = Buffer.from(rows);
  return { bytes: copy.length, read: async () => copy };
}
