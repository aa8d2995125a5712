import { rootCertificates } from 'node:tls';
import { decodeJwt } from 'jose/jwt/decode';
import { z } from 'zod';
import type { OAuthClientConfig } from '../../../model/config/login.ts';
import { MINUTE_MS, SECOND_MS } from '../../../model/time.ts';
import { FirnError } from '../../core/errors.ts';
import { basicLogin, isTemporary, type JsonReply, requestJson } from '../http/request.ts';
import type { LoginSecret } from './secret.ts';
import { TOKEN_TEXT, type Token, TokenCache, type TokenSource } from './tokens.ts';

const UNSTATED_LIFE_MS = MINUTE_MS;

const grantSchema = z.object({
  access_token: z.string().regex(TOKEN_TEXT),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
});
/** Only the standard's codes are repeated, since free text may quote what was sent. */
const refusalSchema = z.object({
  error: z.string().regex(/^(?:invalid|unauthorized|unsupported|access)_[a-z_]{1,20}$/),
});

function claimedExpiry(token: string): number | undefined {
  try {
    const { exp } = decodeJwt(token);
    return typeof exp === 'number' ? exp * SECOND_MS : undefined;
  } catch {
    // A token need not be a JWT.
    return undefined;
  }
}

function refusal(provider: string, secret: LoginSecret, { status, json }: JsonReply): FirnError {
  const code = refusalSchema.safeParse(json).data?.error;
  const message = `${provider} gave no token: status ${status}${code ? `, ${code}` : ''}`;
  if (isTemporary(status))
    return new FirnError('unavailable', message, 'Firn tries again; if this lasts, see its status');
  if (code || [400, 401, 403].includes(status)) {
    const remedy = `check clientId and clientSecret in the secret ${secret.id}, and that this client may ask for oauth.scope and oauth.audience`;
    return new FirnError('denied', message, remedy);
  }
  return new FirnError('not-found', message, "set oauth.tokenUrl to the provider's token endpoint");
}

/** One request of OAuth's client credentials grant (RFC 6749, section 4.4). */
async function requestToken(
  { tokenUrl, scope, audience }: OAuthClientConfig,
  secret: LoginSecret,
  timeoutMs: number,
): Promise<Token> {
  const { id, clientId, clientSecret, certificates } = secret;
  if (!clientId || !clientSecret)
    throw new FirnError('denied', `the secret ${id} has no clientId and clientSecret`, 'add them');
  const provider = `the identity provider at ${tokenUrl}`;
  const askedAt = Date.now();
  const reply = await requestJson({
    service: provider,
    url: tokenUrl,
    headers: {
      authorization: basicLogin(encodeURIComponent(clientId), encodeURIComponent(clientSecret)),
    },
    form: {
      grant_type: 'client_credentials',
      ...(scope && { scope }),
      ...(audience && { audience }),
    },
    // The provider may be a public one, although the broker has a private CA.
    tls: certificates.ca ? { ca: [...rootCertificates, certificates.ca] } : {},
    timeoutMs,
  });
  const grant = grantSchema.safeParse(reply.json).data;
  if (reply.status !== 200 || !grant) throw refusal(provider, secret, reply);
  const stated = [
    grant.expires_in && askedAt + grant.expires_in * SECOND_MS,
    claimedExpiry(grant.access_token),
  ].filter((time) => time !== undefined);
  const expiresAt = stated.length > 0 ? Math.min(...stated) : askedAt + UNSTATED_LIFE_MS;
  return { value: grant.access_token, expiresAt };
}

/** Outlives a wake-up and a reconnection, since providers limit tokens or charge for them. */
const caches = new Map<string, TokenCache>();

export function clientTokens(
  config: OAuthClientConfig,
  secret: LoginSecret,
  timeoutMs: number,
): TokenSource {
  const { tokenUrl, scope, audience } = config;
  const key = JSON.stringify([tokenUrl, scope, audience, secret.clientId, secret.clientSecret]);
  const cache = caches.get(key) ?? new TokenCache();
  caches.set(key, cache);
  return {
    token: () => cache.get(() => requestToken(config, secret, timeoutMs)),
    forget: () => cache.forget(),
  };
}
