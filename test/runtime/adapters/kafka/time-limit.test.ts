import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { withTimeLimit } from '../../../../runtime/adapters/kafka/time-limit.ts';

const never = new Promise(() => {});

test('work that ends gives its result, and leaves no listener behind', async () => {
  const { signal } = new AbortController();
  expect(await withTimeLimit(Promise.resolve(7), 60_000, signal)).toBe(7);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

test('work that never ends fails at the limit, or when it is aborted', async () => {
  const closing = new AbortController();
  await expect(withTimeLimit(never, 1, closing.signal)).rejects.toThrow('timed out after 1 ms');
  const waiting = withTimeLimit(never, 60_000, closing.signal);
  closing.abort(new Error('closed'));
  await expect(waiting).rejects.toThrow('closed');
});
