import { isoTime } from '../../model/time.ts';
import type { LedgerEntry } from '../staged/ledger.ts';
import type { Failure, ReloadRequest, StagedState } from '../staged/state.ts';
import type { Clock } from './clock.ts';
import { ERROR, type Fault } from './errors.ts';
import type { LoadReport, Problem, ReloadReport, Status, Verification } from './pipeline.ts';
import type { Pausable, StateStore } from './state-store.ts';

export const optionalTime = (epochMs: number | null | undefined): string | null =>
  typeof epochMs === 'number' ? isoTime(epochMs) : null;

export const loadReport = ({
  slice,
  action,
  rows,
  sliceRows,
  detail,
}: LedgerEntry): LoadReport => ({
  slice,
  action,
  reason: detail.reason,
  rows,
  sliceRows,
});

export const reloadReport = (request: ReloadRequest): ReloadReport => ({
  ...request,
  requestedAt: isoTime(request.requestedAt),
  finishedAt: optionalTime(request.finishedAt),
  reloaded: request.reloaded.length,
});

export const failureReport = ({ message, remedy, at, retryAt }: Failure): Problem => ({
  state: 'failing',
  message,
  remedy,
  at: isoTime(at),
  retryAt: isoTime(retryAt),
});

export function stagedProblems({ outage, viewFailure, failures, holds }: StagedState): Problem[] {
  return [
    ...(outage ? [failureReport(outage)] : []),
    ...(viewFailure ? [{ slice: 'views', ...failureReport(viewFailure) }] : []),
    ...Object.entries(failures).map(([slice, failure]) => ({ slice, ...failureReport(failure) })),
    ...Object.entries(holds).map(([slice, { message, remedy, at }]) => ({
      slice,
      state: 'held' as const,
      message,
      remedy,
      at: isoTime(at),
    })),
  ];
}

/** The part of a status that needs no knowledge of the slices. */
export const stagedStatus = (state: StagedState): Omit<Status, 'stale' | 'streams'> => ({
  paused: state.paused,
  checkedAt: optionalTime(state.checkedAt),
  quotaRetryAt: optionalTime(state.rationedUntil),
  pipeState: state.pipeState,
  reloads: state.requests.map(reloadReport),
  problems: stagedProblems(state),
});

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
