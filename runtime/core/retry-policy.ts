import { MINUTE_MS, SECOND_MS, STATEMENT_TIMEOUT_MS } from '../../model/time.ts';

/** How long adapters wait and how often they retry. The SDKs' own limits are hours, or none. */
export interface RetryPolicy {
  readonly requestMs: number;
  readonly statementMs: number;
  readonly retries: number;
  readonly firstRetryMs: number;
}

export const DEFAULT_RETRY_POLICY: RetryPolicy = {
  requestMs: MINUTE_MS,
  // A little more than Snowflake's own limit, whose error says more than a timeout here would.
  statementMs: STATEMENT_TIMEOUT_MS + 15 * SECOND_MS,
  retries: 4,
  firstRetryMs: SECOND_MS,
};
