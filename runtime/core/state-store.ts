import { LOG_LINES } from '../../model/log-lines.ts';
import type { Bucket } from '../ports/bucket.ts';
import { type Fault, FirnError } from './errors.ts';
import type { Log } from './log.ts';
import { type BaseState, emptyState, parseState, type StateFormat } from './state-parsing.ts';

export const MAX_CONFLICTS = 10;

/**
 * Edits a copy of the state. It runs again after a conflict, possibly on a state that already has
 * its edit (a write can succeed and lose its reply), so twice must be the same as once.
 */
export type StateChange<State> = (state: State) => void;

export interface StatePorts {
  readonly stateBucket: Bucket;
  readonly log: Log;
}

export const tooManyConflicts = (name: string): FirnError =>
  new FirnError(
    'unavailable',
    `the state object ${name} changed ${MAX_CONFLICTS} times in a row`,
    'stop whatever else is writing to it',
  );

/** One state object, changed by compare-and-swap. */
export class StateStore<State extends BaseState> {
  /** Set if the last read found the object damaged. The next write repairs it. */
  damage: Fault | undefined;
  readonly #ports: StatePorts;
  readonly #name: string;
  readonly #format: StateFormat<State>;
  #state: State;
  #generation: string | undefined;

  constructor(ports: StatePorts, name: string, format: StateFormat<State>) {
    this.#ports = ports;
    this.#name = name;
    this.#format = format;
    this.#state = emptyState(format);
  }

  /** The state as it was last read or written. */
  get state(): State {
    return this.#state;
  }

  /** Nothing else records a pause, so this empty object preserves it if the state is lost. */
  get #pauseMarker(): string {
    return this.#name.replace(/\.json$/, '.paused');
  }

  protected reportDamage(name: string, what: string): void {
    this.damage = {
      message: `the state object ${name} is damaged: ${what}`,
      remedy:
        'the next run rebuilds it and keeps a pause; repeat any reload that `firn status` no longer lists',
    };
    this.#ports.log.error({ ...this.damage }, LOG_LINES.stateDamaged);
  }

  async read(): Promise<State> {
    const { stateBucket } = this.#ports;
    const stored = await stateBucket.read(this.#name);
    const { state, damage } = stored
      ? parseState(stored.text, this.#name, this.#format)
      : { state: emptyState(this.#format), damage: undefined };
    if (!stored || damage)
      state.paused ||= (await stateBucket.read(this.#pauseMarker)) !== undefined;
    this.damage = undefined;
    if (damage) this.reportDamage(this.#name, damage);
    this.#state = state;
    this.#generation = stored?.generation;
    return state;
  }

  /** Serialises the state. A subclass that stores a part of it elsewhere writes that part first. */
  protected async print(state: State): Promise<string> {
    return JSON.stringify(state);
  }

  async update(change: StateChange<State>): Promise<State> {
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      const generation = this.#generation;
      const next = this.#format.copy?.(this.#state) ?? structuredClone(this.#state);
      change(next);
      const text = await this.print(next);
      const written = await this.#ports.stateBucket.write(this.#name, text, generation);
      if (written !== undefined) {
        this.#state = next;
        this.#generation = written;
        return next;
      }
      await this.read();
    }
    throw tooManyConflicts(this.#name);
  }

  /** Reads the object first, for a caller that holds no lease and has not read it yet. */
  async readAndUpdate(change: StateChange<State>): Promise<void> {
    await this.read();
    await this.update(change);
  }

  /** Takes no lease: a worker sees the pause when its next write conflicts. */
  async setPaused(paused: boolean): Promise<void> {
    const { stateBucket } = this.#ports;
    await this.read();
    if (paused) await stateBucket.write(this.#pauseMarker, '', undefined);
    else await stateBucket.delete(this.#pauseMarker);
    await this.update((state) => {
      state.paused = paused;
      state.pending = true;
    });
  }
}
