/**
 * Fails when the time is up or `signal` aborts. With p-timeout, which V8 gives a closure in its old
 * generation, every fetched message would stay in memory until a full collection.
 */
export async function withTimeLimit<T>(
  work: Promise<T>,
  limitMs: number,
  signal: AbortSignal,
): Promise<T> {
  let fail: (error: unknown) => void;
  const abort = () => fail(signal.reason);
  const timer = setTimeout(() => fail(new Error(`timed out after ${limitMs} ms`)), limitMs);
  signal.addEventListener('abort', abort);
  try {
    return await new Promise((resolve, reject) => {
      fail = reject;
      work.then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}
