import { createHash } from 'node:crypto';
import type { SyncSource } from './ports.ts';

const RANDOM_CHARACTERS = 5;

/** The name follows from the job's id, which is random, so that a restart finds the table. */
export function temporaryName(object: string, jobId: string): string {
  const digest = createHash('sha256').update(jobId).digest().readUInt32BE().toString(36);
  return `EA_TEMP_${digest.padStart(RANDOM_CHARACTERS, '0').slice(-RANDOM_CHARACTERS)}_${object}`;
}

/** Drops every temporary table of one object, and none of another's. */
export async function dropTemporaries(source: SyncSource, object: string): Promise<void> {
  const pattern = new RegExp(`^EA_TEMP_[a-z0-9]{${RANDOM_CHARACTERS}}_${object}$`, 'i');
  for (const table of await source.temporaries()) if (pattern.test(table)) await source.drop(table);
}
