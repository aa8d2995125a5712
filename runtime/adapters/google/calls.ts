import pRetry from 'p-retry';
import pTimeout from 'p-timeout';
import { z } from 'zod';
import { type ErrorKind, FirnError, isKind, messageOf } from '../../core/errors.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';

/** BigQuery's reasons take precedence over the HTTP status, which is 400 or 403 for most. */
const KINDS: Readonly<Record<string, ErrorKind>> = {
  backendError: 'unavailable',
  internalError: 'unavailable',
  rateLimitExceeded: 'unavailable',
  tableUnavailable: 'unavailable',
  jobBackendError: 'transient',
  jobInternalError: 'transient',
  jobRateLimitExceeded: 'transient',
  stopped: 'transient',
  accessDenied: 'denied',
  notFound: 'not-found',
  quotaExceeded: 'quota',
  billingTierLimitExceeded: 'quota',
  bytesBilledLimitExceeded: 'quota',
  resourcesExceeded: 'quota',
};

const REMEDIES: Readonly<Record<ErrorKind, string>> = {
  unavailable:
    'Firn tries again; if this lasts, check the network and the Google Cloud status page',
  transient: 'Firn tries again with a new job',
  denied:
    'deploy again to restore the grants; for the CLI, log in with `gcloud auth application-default login` as one of the operators',
  'not-found': 'check project and location in the config, and that the stacks are deployed',
  refused: 'see the message; Firn tries again later',
  quota: 'raise the limit that the message names, or wait until it is renewed',
  'bad-data': 'see the message',
};

const failureSchema = z
  .object({
    code: z.number().optional().catch(undefined),
    status: z.number().optional().catch(undefined),
    errors: z.array(z.object({ reason: z.string().optional() })).catch([]),
  })
  .catch({ errors: [] });

/** The SDKs put Google's reasons on the error, and the auth library puts them on its cause. */
function reasonOf(error: unknown): string | undefined {
  const [first] = failureSchema.parse(error).errors;
  const [inCause] = failureSchema.parse(error instanceof Error && error.cause).errors;
  return (first ?? inCause)?.reason;
}

export function httpStatusOf(error: unknown): number | undefined {
  const { code, status } = failureSchema.parse(error instanceof FirnError ? error.cause : error);
  return code ?? status;
}

function kindOf(error: unknown): ErrorKind {
  const byReason = KINDS[reasonOf(error) ?? ''];
  if (byReason) return byReason;
  if (/default credentials|unable to impersonate|invalid_grant/i.test(messageOf(error))) {
    return 'denied';
  }
  const status = httpStatusOf(error) ?? 0;
  if (status === 401 || status === 403) return 'denied';
  if (status === 404) return 'not-found';
  return status >= 400 && status < 500 && status !== 408 && status !== 429
    ? 'refused'
    : 'unavailable';
}

/** The error of a failed job. Its id cannot be used again, so only a new job can succeed. */
export function jobError(jobId: string, result: { reason?: string; message?: string }): FirnError {
  const known = KINDS[result.reason ?? ''] ?? 'refused';
  const kind = known === 'unavailable' ? 'transient' : known;
  return new FirnError(kind, `BigQuery job ${jobId}: ${result.message}`, REMEDIES[kind]);
}

/** Makes one request of a Google API, with a deadline, retries and a classified error. */
export function callGoogle<T>(
  what: string,
  { requestMs, retries, firstRetryMs }: RetryPolicy,
  request: () => Promise<T>,
): Promise<T> {
  const once = () =>
    pTimeout(request(), { milliseconds: requestMs }).catch((cause: unknown) => {
      const kind = kindOf(cause);
      throw new FirnError(kind, `${what}: ${messageOf(cause)}`, REMEDIES[kind], { cause });
    });
  return pRetry(once, {
    retries,
    minTimeout: firstRetryMs,
    randomize: true,
    shouldRetry: ({ error }) => isKind(error, 'unavailable'),
  });
}

/** For `catch`: turns one HTTP status into undefined. */
export const unlessStatus =
  (status: number) =>
  (error: unknown): undefined => {
    if (httpStatusOf(error) !== status) throw error;
  };
