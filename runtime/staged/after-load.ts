import { LOG_LINES } from '../../model/log-lines.ts';
import { digestOf } from '../core/digest.ts';
import { faultOf } from '../core/errors.ts';
import type { Lease } from '../core/lease.ts';
import type { StagedPorts } from './ports.ts';
import type { StagedRules } from './rules.ts';
import { countLedgerRows, nextFailure, type StagedState } from './state.ts';

// What a run does after its loads. Each wakes the warehouse only if something has changed.

/** A view that cannot be made is reported and tried again, and never holds up a load. */
export async function refreshViews(
  { updateViews, clock, log }: StagedPorts,
  rules: StagedRules,
  lease: Lease<StagedState>,
  retryNow: boolean,
): Promise<void> {
  const { notes, views, viewFailure } = lease.state;
  const wanted = rules.views?.(notes) ?? [];
  const digest = digestOf(wanted.flatMap(({ statements }) => statements));
  const due = viewFailure ? retryNow || viewFailure.retryAt <= clock.now() : digest !== views;
  if (!due) return;
  const fault = await updateViews(wanted).then(() => undefined, faultOf);
  if (fault) log.error({ slice: 'views', ...fault }, LOG_LINES.sliceFailed);
  const failure = fault ? nextFailure(viewFailure, fault, clock.now()) : null;
  await lease.update((state) => {
    state.views = digest;
    state.viewFailure = failure;
  });
}

/** Puts what only the state knows into the ledger, for the status views. */
export async function writeStatusNotes(
  { warehouse, clock }: StagedPorts,
  rules: StagedRules,
  lease: Lease<StagedState>,
): Promise<void> {
  const { reported, ledgerRows } = lease.state;
  const notes = rules.statusNotes(lease.state);
  // The same error from another job is no news.
  const digest = digestOf(JSON.stringify(notes).replace(/firn_[\w-]+/g, ''));
  if (digest === reported?.digest) return;
  const at = Math.max(clock.now(), (reported?.at ?? 0) + 1);
  await warehouse.write('status', notes, at);
  await lease.update((state) => {
    state.reported = { digest, at };
    countLedgerRows(state, ledgerRows, notes.length);
  });
}
