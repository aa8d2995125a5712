import { z } from 'zod';
import type { Clock } from './clock.ts';
import type { Pausable, StateChange, StateStore } from './state-store.ts';

export const leaseSchema = z
  .object({ owner: z.string(), until: z.number() })
  .nullable()
  .default(null);

/** Another worker has the lease. It saves doing work twice; no row depends on it. */
export class LeaseTaken extends Error {
  override readonly name = 'LeaseTaken';

  constructor() {
    super("this worker does not hold the pipeline's lease");
  }
}

/** The leases that this process holds, once a command has asked to know them. */
let held: Set<{ abandon(): Promise<void> }> | undefined;

/** Returns a function that releases every lease acquired from now on, for a command that is interrupted. */
export function trackLeases(): () => Promise<void> {
  held ??= new Set();
  return async () => {
    await Promise.all([...(held ?? [])].map((lease) => lease.abandon()));
  };
}

/** One worker's claim on a state object. Every write renews it, or finds it gone. */
export class Lease<State extends Pausable & { lease: z.output<typeof leaseSchema> }> {
  readonly #store: StateStore<State>;
  readonly #clock: Clock;
  readonly #owner: string;
  readonly #durationMs: number;
  #isAbandoned = false;

  constructor(store: StateStore<State>, clock: Clock, owner: string, durationMs: number) {
    this.#store = store;
    this.#clock = clock;
    this.#owner = owner;
    this.#durationMs = durationMs;
  }

  get state(): State {
    return this.#store.state;
  }

  async acquire(): Promise<void> {
    held?.add(this);
    await this.#store.update((state) => {
      const leftMs = (state.lease?.until ?? 0) - this.#clock.now();
      // A lease far longer than any that is granted came from a wrong clock.
      const live = leftMs > 0 && leftMs <= 2 * this.#durationMs;
      if (live && state.lease?.owner !== this.#owner) throw new LeaseTaken();
      this.#renew(state);
    });
  }

  async update(change: StateChange<State>): Promise<void> {
    await this.#store.update((state) => {
      if (state.lease?.owner !== this.#owner) throw new LeaseTaken();
      change(state);
      this.#renew(state);
    });
  }

  /** The owner's name stays, so that a retry of this write still finds the lease its own. */
  async release(change: StateChange<State>): Promise<void> {
    await this.#store.update((state) => {
      if (state.lease?.owner !== this.#owner) throw new LeaseTaken();
      change(state);
      state.lease.until = 0;
    });
    held?.delete(this);
  }

  /** Releases the lease while its work may still be under way, which then stops at its next write. */
  async abandon(): Promise<void> {
    this.#isAbandoned = true;
    await this.#store.update((state) => {
      if (state.lease?.owner === this.#owner) state.lease.until = 0;
    });
  }

  #renew(state: State): void {
    if (this.#isAbandoned) throw new LeaseTaken();
    state.lease = { owner: this.#owner, until: this.#clock.now() + this.#durationMs };
  }
}
