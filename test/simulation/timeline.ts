import { setImmediate } from 'node:timers/promises';

/** A simulated clock. One event runs at a time, until all that it woke is asleep again. */
export class Timeline {
  #time;
  #events = [];
  #busy = new Set();

  constructor(start) {
    this.#time = start;
  }

  now = () => this.#time;

  sleep = (durationMs, signal = undefined) =>
    new Promise((resolve) => {
      const wake = () => resolve(signal?.removeEventListener('abort', wake));
      signal?.addEventListener('abort', wake);
      this.at(this.#time + (signal?.aborted ? 0 : durationMs), wake);
    });

  at(time, action) {
    const later = this.#events.findLastIndex((event) => event.time > time) + 1;
    this.#events.splice(later, 0, { time, action });
  }

  /** Holds the clock still during real I/O, so that its speed never changes a run. */
  during(promise) {
    const settled = promise.catch(() => {}).finally(() => this.#busy.delete(settled));
    this.#busy.add(settled);
    return promise;
  }

  async #quiet() {
    do {
      await Promise.all(this.#busy);
      await setImmediate();
    } while (this.#busy.size > 0);
  }

  async #runWhile(shouldContinue) {
    await this.#quiet();
    while (this.#events.length > 0 && shouldContinue(this.#events.at(-1))) {
      const { time, action } = this.#events.pop();
      this.#time = Math.max(this.#time, time);
      await action();
      await this.#quiet();
    }
  }

  async runUntil(end) {
    await this.#runWhile(({ time }) => time <= end);
    this.#time = Math.max(this.#time, end);
  }

  async finish(promise) {
    let done = false;
    const result = promise.finally(() => {
      done = true;
    });
    result.catch(() => {});
    await this.#runWhile(() => !done);
    return result;
  }
}
