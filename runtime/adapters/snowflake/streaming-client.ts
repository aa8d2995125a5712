import { createHash, createPrivateKey, createPublicKey } from 'node:crypto';
import { SignJWT } from 'jose';
import pRetry from 'p-retry';
import { z } from 'zod';
import { MINUTE_MS } from '../../../model/time.ts';
import { FirnError, isKind, messageOf } from '../../core/errors.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type { SnowflakeLogin } from './database.ts';

/** A scoped token lasts an hour. */
const RENEW_AFTER_MS = 30 * MINUTE_MS;
const MAX_QUOTED_CHARACTERS = 300;

const REMEDIES = {
  unavailable: "Firn tries again; if this lasts, check the network and Snowflake's status page",
  denied:
    "check the user's default role and its grants; if workload identity is refused, run `firn keypair`",
  refused: 'see the message; Firn opens the channel again',
};

export interface StreamingRequest {
  readonly method: 'GET' | 'PUT' | 'POST';
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array<ArrayBuffer>;
}

class HttpError extends FirnError {
  readonly status: number;

  constructor(what: string, status: number, text: string) {
    // A fenced or invalidated channel only needs opening again.
    const isTemporary =
      status >= 500 ||
      [408, 409, 429].includes(status) ||
      /STALE_|REOPEN|CHANNEL_DOES_NOT/.test(text);
    const kind = isTemporary
      ? 'unavailable'
      : [401, 403, 404].includes(status)
        ? 'denied'
        : 'refused';
    const quoted = text.slice(0, MAX_QUOTED_CHARACTERS);
    super(kind, `Snowpipe Streaming, ${what}: ${status} ${quoted}`, REMEDIES[kind]);
    this.status = status;
  }
}

const hasStatus = (error: unknown, ...statuses: number[]) =>
  error instanceof HttpError && statuses.includes(error.status);

/** Snowflake's reference shows these replies as JSON, and its tutorial as bare text. */
const fieldOrText = (text: string, field: string): string =>
  text.trimStart().startsWith('{') ? z.string().parse(JSON.parse(text)[field]) : text.trim();

async function keyPairToken({ account, user }: SnowflakeLogin, pem: string): Promise<string> {
  const key = createPrivateKey(pem);
  const publicKey = createPublicKey(key).export({ type: 'spki', format: 'der' });
  const subject = `${account}.${user}`.toUpperCase();
  return new SignJWT()
    .setProtectedHeader({ alg: 'RS256', typ: 'JWT' })
    .setIssuer(`${subject}.SHA256:${createHash('sha256').update(publicKey).digest('base64')}`)
    .setSubject(subject)
    .setIssuedAt()
    .setExpirationTime('55m')
    .sign(key);
}

/** Finds the account's ingest host, logs in there, and makes requests of it. */
export class StreamingClient {
  readonly #login: SnowflakeLogin;
  readonly #idToken: () => Promise<string>;
  readonly #retryPolicy: RetryPolicy;
  #session: { startedAt: number; ready: Promise<{ origin: string; token: string }> } | undefined;

  /** `idToken` fetches the Google identity token of the runtime's service account. */
  constructor(login: SnowflakeLogin, idToken: () => Promise<string>, retryPolicy: RetryPolicy) {
    this.#login = login;
    this.#idToken = idToken;
    this.#retryPolicy = retryPolicy;
  }

  async #fetch(what: string, url: string, request: StreamingRequest): Promise<string> {
    try {
      const response = await fetch(url, {
        ...request,
        signal: AbortSignal.timeout(this.#retryPolicy.requestMs),
      });
      const text = await response.text();
      if (response.ok) return text;
      throw new HttpError(what, response.status, text);
    } catch (error) {
      if (error instanceof HttpError) throw error;
      const message = `Snowpipe Streaming, ${what}: ${messageOf((error as Error).cause ?? error)}`;
      throw new FirnError('unavailable', message, REMEDIES.unavailable, { cause: error });
    }
  }

  async #logIn() {
    const { identity, account, url } = this.#login;
    const [type, bearer] =
      'privateKey' in identity
        ? ['KEYPAIR_JWT', await keyPairToken(this.#login, await identity.privateKey())]
        : ['WORKLOAD_IDENTITY_FEDERATION', `WIF.GCP.${await this.#idToken()}`];
    const headers = {
      Authorization: `Bearer ${bearer}`,
      'X-Snowflake-Authorization-Token-Type': type,
    };
    const { origin, protocol } = new URL(
      url ?? `https://${account.replaceAll('_', '-')}.snowflakecomputing.com`,
    );
    const found = await this.#fetch('finding the host', `${origin}/v2/streaming/hostname`, {
      method: 'GET',
      headers,
    });
    const scope = fieldOrText(found, 'hostname').replaceAll('_', '-');
    const granted = await this.#fetch('logging in', `${origin}/oauth/token`, {
      method: 'POST',
      headers: { ...headers, 'Content-Type': 'application/x-www-form-urlencoded' },
      body: `${new URLSearchParams({ grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', scope })}`,
    });
    return { origin: `${protocol}//${scope}`, token: fieldOrText(granted, 'token') };
  }

  async #attempt(what: string, path: string, request: StreamingRequest): Promise<string> {
    if (!this.#session || Date.now() - this.#session.startedAt > RENEW_AFTER_MS) {
      this.#session = { startedAt: Date.now(), ready: this.#logIn() };
    }
    const session = this.#session;
    const dropSession = (error: unknown): never => {
      if (this.#session === session) this.#session = undefined;
      throw error;
    };
    const { origin, token } = await session.ready.catch(dropSession);
    const headers = {
      'Content-Type': 'application/json',
      Authorization: `Bearer ${token}`,
      ...request.headers,
    };
    return this.#fetch(what, origin + path, { ...request, headers }).catch((error: unknown) =>
      hasStatus(error, 401) ? dropSession(error) : Promise.reject(error),
    );
  }

  /** A request that is not idempotent is retried only if Snowflake has certainly rejected it. */
  async call(
    what: string,
    path: string,
    request: StreamingRequest,
    { idempotent } = { idempotent: true },
  ): Promise<unknown> {
    const text = await pRetry(() => this.#attempt(what, path, request), {
      retries: this.#retryPolicy.retries,
      minTimeout: this.#retryPolicy.firstRetryMs,
      randomize: true,
      shouldRetry: ({ error, attemptNumber }) =>
        hasStatus(error, 429) ||
        (hasStatus(error, 401) && attemptNumber === 1) ||
        (idempotent && isKind(error, 'unavailable')),
    });
    return JSON.parse(text);
  }
}
