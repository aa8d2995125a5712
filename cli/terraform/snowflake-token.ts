import { decodeJwt } from 'jose';
import pRetry from 'p-retry';
import { z } from 'zod';
import { SECOND_MS } from '../../model/time.ts';
import { FirnError, messageOf } from '../../runtime/core/errors.ts';
import { DEFAULT_RETRY_POLICY } from '../../runtime/core/retry-policy.ts';

export interface SnowflakeToken {
  readonly value: string;
  readonly expiresAt: number;
}

async function requestToken(url: string, bearer: string): Promise<SnowflakeToken> {
  const response = await fetch(`${url}&audience=snowflakecomputing.com`, {
    headers: { authorization: `Bearer ${bearer}` },
    signal: AbortSignal.timeout(DEFAULT_RETRY_POLICY.requestMs),
  });
  if (!response.ok) throw new Error(`status ${response.status}`);
  const { value } = z.object({ value: z.string() }).parse(await response.json());
  return { value, expiresAt: z.number().parse(decodeJwt(value).exp) * SECOND_MS };
}

/** A new five-minute token from GitHub Actions, if the provider is to log in with one and has none. */
export async function fetchSnowflakeToken(env = process.env): Promise<SnowflakeToken | undefined> {
  const usesOidc =
    env.SNOWFLAKE_AUTHENTICATOR?.toUpperCase() === 'WORKLOAD_IDENTITY' &&
    env.SNOWFLAKE_WORKLOAD_IDENTITY_PROVIDER?.toUpperCase() === 'OIDC';
  if (!usesOidc || env.SNOWFLAKE_TOKEN) return undefined;
  const remedy =
    'give the job the permission id-token: write; outside GitHub Actions, set SNOWFLAKE_TOKEN';
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: bearer } = env;
  if (!url || !bearer)
    throw new FirnError('denied', 'there is no OIDC token for Snowflake', remedy);
  return pRetry(() => requestToken(url, bearer), {
    retries: DEFAULT_RETRY_POLICY.retries,
    minTimeout: DEFAULT_RETRY_POLICY.firstRetryMs,
  }).catch((error: unknown) => {
    throw new FirnError(
      'unavailable',
      `asking GitHub for Snowflake's token: ${messageOf(error)}`,
      remedy,
    );
  });
}
