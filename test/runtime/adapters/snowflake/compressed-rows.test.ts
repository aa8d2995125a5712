import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import {
  compressRows,
  keptCompressed,
} from '../../../../runtime/adapters/snowflake/compressed-rows.ts';

test.each([
  ['shrink well', '{"app_id":"shop"}\n'.repeat(50_000)],
  ['hardly shrink', createHash('shake256', { outputLength: 500_000 }).digest('base64')],
])('rows that %s outlast their buffer, in no more memory than is counted', async (_, text) => {
  const rows = Buffer.from(text);
  const body = await compressRows(rows);
  const kept = keptCompressed(body);
  rows.fill(0);
  expect(`${await kept.read()}` === text).toBe(true);
  expect(kept.bytes).toBeLessThan(rows.length);
  expect(body.buffer.byteLength).toBeLessThanOrEqual(Math.max(kept.bytes, Buffer.poolSize));
});
