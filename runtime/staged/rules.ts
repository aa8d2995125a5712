import type { Fault } from '../core/errors.ts';
import type { ReloadOptions } from '../core/pipeline.ts';
import type { View } from '../ports/views.ts';
import type { Entry, Note } from './ledger.ts';
import type { Run, Step } from './run.ts';
import type { ReloadRequest, State } from './state.ts';

export interface Survey {
  /** What there is to load, the most urgent first. */
  readonly steps: readonly Step[];
  /** Slices whose table is listed and cannot be described. */
  readonly unreadable: ReadonlyMap<string, Fault>;
  /** Slices that are not loaded yet, and are left for a later check to look at. */
  readonly later?: readonly string[];
  /** Every slice that has a table in the source. */
  readonly listed: ReadonlySet<string>;
  /** For the ledger, before any of the steps. */
  readonly notes: readonly Note[];
}

export type ConfiguredReload = ReloadOptions & { readonly id: string };

export interface Exported {
  readonly jobId: string;
  readonly rows: number;
  readonly bytesBilled: number;
}

export type Verdict =
  | { readonly verdict: 'publish'; readonly bytesBilled: number }
  /** There is nothing to publish. */
  | { readonly verdict: 'quiet' }
  /** The table moved during the export. */
  | { readonly verdict: 'stale' }
  | { readonly verdict: 'instead'; readonly step: Step }
  | { readonly verdict: 'hold'; readonly fault: Fault };

/** What a pipeline kind decides; the staged load does the rest. */
export interface Rules {
  /** Looks at every table, or at those likely to have changed and at `also`. */
  survey(state: State, scope: { everything: boolean; also: ReadonlySet<string> }): Promise<Survey>;
  /** Splits steps into groups that are each published before the next is exported. */
  batches(steps: readonly Step[]): Step[][];
  /** The steps of a batch that a quota has room for now. `isLast` says that no batch follows. */
  ration?(batch: readonly Step[], isLast: boolean): Promise<Step[]>;
  /** Judges a finished export. `parent` is the slice's newest ledger entry. */
  review(run: Run, parent: Entry | undefined, exported: Exported): Promise<Verdict>;
  /** Another way to load the slice, if there is one after this error. */
  fallback(run: Run, error: unknown): Step | undefined;
  covers(request: ReloadRequest, slice: string): boolean;
  /** What a run that is about to be published adds to the ledger's notes. */
  notes(run: Run, known: readonly Note[]): Promise<Note[]>;
  views(notes: readonly Note[]): View[];
  /** What the status views show that only the state knows; an empty object where all is well. */
  remarks(state: State): Note[];
  /** The reloads that the config asks for. */
  readonly configuredReloads: readonly ConfiguredReload[];
}
