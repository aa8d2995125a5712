import pRetry from 'p-retry';
import { SECOND_MS } from '../../../model/time.ts';
import { createIfMissing, openDuckDb, type openWarehouse } from './duckdb/instance.ts';
import { isLocked, openError } from './file-errors.ts';

const WAIT_MS = 20 * SECOND_MS;
const POLL_MS = 100;

/** Waits a while for another process to close a DuckDB file. */
export const openWhenFree = (file: string, open: typeof openWarehouse) =>
  pRetry(() => open(file), {
    retries: WAIT_MS / POLL_MS,
    factor: 1,
    minTimeout: POLL_MS,
    shouldRetry: ({ error }) => isLocked(error),
  }).catch((error: unknown) => {
    throw openError(file, error);
  });

/**
 * Node has no file locks, but an open DuckDB file has one, which the system frees however the
 * process ends. Returns the function that releases it.
 */
export async function takeProcessLock(file: string): Promise<() => void> {
  await createIfMissing(file);
  const instance = await openWhenFree(file, openDuckDb);
  return () => instance.closeSync();
}
