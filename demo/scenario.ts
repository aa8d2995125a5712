/** Something that happens to a source. Firn runs a minute later. */
export interface SourceChange {
  readonly time: string;
  readonly description: string;
  readonly write: (time: string) => void;
}

/** The rows that a sink, or a part of it, should have in the end. */
export interface Expectation {
  readonly source: string;
  readonly rows: number;
  readonly sink: string;
  readonly where?: string;
}

export interface Scenario {
  readonly title: string;
  readonly pipeline: string;
  readonly changes: readonly SourceChange[];
  expected(): Expectation[];
}
