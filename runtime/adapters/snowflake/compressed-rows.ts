import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import type { KeptRows } from '../../snowplow/ports.ts';

/** Rows are mostly their columns' names, and so shrink to about this share. */
const USUAL_SHARE = 1 / 8;

export async function compressRows(rows: Buffer): Promise<Buffer<ArrayBuffer>> {
  // After each chunk of output, zlib waits for the main thread, which may be in a long transform.
  const chunkSize = constants.Z_DEFAULT_CHUNK + Math.ceil(rows.length * USUAL_SHARE);
  const body = await promisify(gzip)(rows, { level: constants.Z_BEST_SPEED, chunkSize });
  // A copy, since a view would keep the unused end of its chunk, which nothing counts.
  return Buffer.from(body);
}

export const keptCompressed = (body: Buffer): KeptRows => ({
  bytes: body.length,
  read: () => promisify(gunzip)(body),
});
