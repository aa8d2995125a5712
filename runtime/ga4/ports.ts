import type { ObjectName } from '../../model/names.ts';
import type { Checklist } from '../core/checklist.ts';
import type { SourceDataset } from '../ports/source.ts';
import type { Database } from '../ports/sql.ts';
import type { CreateView } from '../ports/views.ts';
import type { StagedPorts } from '../staged/ports.ts';
import type { LandedRows } from '../staged/publish.ts';
import type { ValueType } from './columns.ts';

export interface KeyedList {
  readonly name: string;
  /** Where an element may have its key. The first that is not null counts. */
  readonly keyPaths: readonly (readonly string[])[];
}

/** How each engine reads a VARIANT. All is SQL text, since a view takes no binds. */
export interface ViewDialect {
  name(object: ObjectName): string;
  readonly createView: CreateView;
  /** The value at `path`; NULL if there is none, or if it does not fit `type`. */
  value(variant: string, path: readonly string[], type: ValueType): string;
  /** From text such as 20260131; NULL for any other. */
  compactDate(text: string): string;
  /** In UTC. */
  fromMicroseconds(integer: string): string;
  /** A list of `{key, value}` as an object. Of a repeated key the last stands; a null key goes. */
  byKey(variant: string, list: KeyedList, slots: readonly string[]): string;
  readonly nowUtc: string;
}

/** What `firn doctor` needs beyond the ports of a load. */
export interface DoctorPorts {
  /** The checks that only this environment has, such as a dataset's location. */
  checkEnvironment(checks: Checklist): Promise<void>;
  /** Exports the canary's rows, or a query with none, and returns the count it was told. */
  exportCanary(folder: string, empty: boolean): Promise<number | undefined>;
  readonly landedRows: LandedRows;
  /** Where scratch objects go. */
  readonly scratch: (name: string) => ObjectName;
}

export interface Ga4Ports extends StagedPorts {
  readonly source: SourceDataset;
  readonly viewDialect: ViewDialect;
  /** For what a load never does: verify, migrate and doctor. */
  readonly database: Database;
  readonly doctor: DoctorPorts;
  /** What the source extracts in a day, where that has a limit. */
  readonly extractQuota?: { readonly jobs: number; readonly bytes: number };
}
