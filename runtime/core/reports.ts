import { isoTime } from '../../model/time.ts';
import type { Verification } from './capabilities.ts';
import type { Clock } from './clock.ts';
import { ERROR, type Fault } from './errors.ts';
import type { Problem, Status } from './pipeline.ts';
import type { Pausable, StateStore } from './state-store.ts';

export const optionalTime = (epochMs: number | null | undefined): string | null =>
  typeof epochMs === 'number' ? isoTime(epochMs) : null;

/** For a pipeline that holds nothing back, and tries again by itself. */
export const asProblems = (faults: readonly (Fault & { at: number })[]): Problem[] =>
  faults.map(({ [ERROR]: _, ...fault }) => ({ ...fault, state: 'failing', at: isoTime(fault.at) }));

/** A kind's status of the stored state, with any damage to that state as a problem. */
export async function readStatus<Stored extends Pausable>(
  store: StateStore<Stored>,
  clock: Clock,
  statusOf: (state: Stored, now: number) => Status,
): Promise<Status> {
  const status = statusOf(await store.read(), clock.now());
  const damage = store.damage ? asProblems([{ ...store.damage, at: clock.now() }]) : [];
  return { ...status, problems: [...damage, ...status.problems] };
}

export const notCompared = (skipped: string): Verification => ({
  compared: 0,
  skipped,
  differences: [],
  repair: null,
});

export const HAS_NO_DATES = 'it is compared whole; leave out --from and --to';
