import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { SecureContextOptions } from 'node:tls';
import { FirnError, messageOf } from '../../core/errors.ts';

const MAX_REPLY_MB = 32;

export interface JsonRequest {
  /** Names the other side in an error. */
  readonly service: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** Makes the request a POST. */
  readonly form?: Readonly<Record<string, string>>;
  readonly tls: SecureContextOptions;
  readonly timeoutMs: number;
}

export interface JsonReply {
  readonly status: number;
  /** Undefined if the body is no JSON. */
  readonly json: unknown;
}

export const isTemporary = (status: number): boolean =>
  status >= 500 || status === 408 || status === 429;

export const basicLogin = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

function send({ url, headers, form, tls }: JsonRequest, signal: AbortSignal) {
  const options = {
    ...tls,
    signal,
    method: form ? 'POST' : 'GET',
    headers: {
      accept: 'application/json',
      'user-agent': 'firn',
      ...(form && { 'content-type': 'application/x-www-form-urlencoded' }),
      ...headers,
    },
  };
  return new Promise<IncomingMessage>((resolve, reject) => {
    (new URL(url).protocol === 'https:' ? https : http)
      .request(url, options, resolve)
      .on('error', reject)
      .end(form && String(new URLSearchParams(form)));
  });
}

async function readJson(body: AsyncIterable<Buffer>): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_MB * 1024 ** 2) throw new Error(`its reply is over ${MAX_REPLY_MB} MB`);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    // The caller reports it. The parser's message would quote the body, which may hold a token.
    return undefined;
  }
}

/** Follows no redirect, so a login goes only where the config says. `fetch` takes no private CA. */
export async function requestJson(request: JsonRequest): Promise<JsonReply> {
  const signal = AbortSignal.timeout(request.timeoutMs);
  try {
    const response = await send(request, signal);
    return { status: response.statusCode ?? 0, json: await readJson(response) };
  } catch (cause) {
    const why = signal.aborted ? `no answer in ${request.timeoutMs} ms` : messageOf(cause);
    const message = `calling ${request.service}: ${why}`;
    if (/certificate/i.test(why)) {
      const remedy =
        'put a private CA in the secret as ca, and a client certificate as cert and key';
      throw new FirnError('denied', message, remedy, { cause });
    }
    const remedy =
      'Firn tries again; if this lasts, check the address; a private one needs google.vpcConnector';
    throw new FirnError('unavailable', message, remedy, { cause });
  }
}
