import { setTimeout } from 'node:timers/promises';

export interface Clock {
  /** Milliseconds since the epoch, like every time in the runtime. */
  now(): number;
  /** Returns early, without an error, when `signal` aborts. */
  sleep(durationMs: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: Date.now,
  sleep: (durationMs, signal) =>
    setTimeout(durationMs, undefined, { signal }).catch(() => undefined),
};
