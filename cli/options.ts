/** 0 is success, 1 is failed work or a fault that a check found, and 2 is bad config or usage. */
export type ExitStatus = 0 | 1 | 2;

export interface GlobalOptions {
  readonly config: string;
  readonly local?: string;
  readonly now?: string;
  readonly json?: boolean;
}
