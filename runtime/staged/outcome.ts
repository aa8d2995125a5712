import type { Fault } from '../core/errors.ts';
import type { LedgerHeads } from './ledger.ts';
import type { ExportVerdict } from './rules.ts';
import { holdKey, type Run } from './run.ts';
import { nextFailure, type StagedState } from './state.ts';

export type RunOutcome =
  | Exclude<ExportVerdict, { verdict: 'publish' }>
  /** The ledger says whether it was published or superseded. */
  | { readonly verdict: 'decided' }
  | { readonly verdict: 'failed'; readonly fault: Fault }
  /** The run stays in flight, for a later wake-up. */
  | { readonly verdict: 'unfinished' };

export interface RunResult {
  readonly run: Run;
  readonly outcome: RunOutcome;
}

export const isPublished = (run: Run, heads: LedgerHeads): boolean =>
  heads[run.slice]?.runId === run.id;

/** Removes ended runs from the state, and updates back-offs, held slices and reload requests. */
export function applyResults(state: StagedState, results: readonly RunResult[], now: number): void {
  const inFlight = new Set(state.runs.map(({ id }) => id));
  for (const { run, outcome } of results) {
    if (outcome.verdict === 'unfinished' || !inFlight.delete(run.id)) continue;
    const { slice } = run;
    const requests = state.requests.filter(({ id }) => run.reloads.includes(id));
    if (outcome.verdict !== 'quiet') state.sweep = { dueAt: now, last: false };

    if (outcome.verdict === 'failed') {
      state.failures[slice] = nextFailure(state.failures[slice], outcome.fault, now);
    } else if (outcome.verdict === 'hold') {
      delete state.failures[slice];
      state.holds[slice] = { ...outcome.fault, at: now, key: holdKey({ ...run, reloads: [] }) };
      for (const request of requests) request.held.push(slice);
    } else if (outcome.verdict === 'quiet' || isPublished(run, state.heads)) {
      delete state.failures[slice];
      delete state.holds[slice];
      for (const request of requests) request.reloaded.push(slice);
    }
  }
  state.runs = state.runs.filter(({ id }) => inFlight.has(id));
}
