import {
  type Connection,
  ResponseError,
  type SASLCustomAuthenticator,
  type SASLOptions,
  saslOAuthBearer,
} from '@platformatic/kafka';
import { FirnError } from '../../core/errors.ts';
import type { TokenSource } from '../login/tokens.ts';

export interface BearerLogin extends TokenSource {
  readonly extensions: Record<string, string>;
  /** What to do if the broker refuses the token. */
  readonly remedy: string;
}

const guarded = new WeakSet<Connection>();

/**
 * The client logs in again from a timer, which it keeps when the broker hangs up, and whose failure
 * may find no listener and so end the process. The next request meets that failure, and reports it.
 */
function guard(connection: Connection): void {
  if (guarded.has(connection)) return;
  guarded.add(connection);
  connection.on('error', () => {});
  connection.once('close', () => connection.close(() => {}));
}

/** A broker refuses with an error code, or with a successful reply that is not empty (RFC 7628). */
function refusalIn(error: unknown, authBytes: Buffer | undefined): string | undefined {
  if (!error) return authBytes?.length ? authBytes.toString() : undefined;
  if (!(error instanceof ResponseError)) return undefined;
  return error.response.errorMessage ?? `error code ${error.response.errorCode}`;
}

/** The broker's words help, but they may quote the token, or the one that Google's wraps. */
function withoutToken(text: string, token: string): string {
  const wrapped = Buffer.from(token.split('.')[2] ?? '', 'base64url').toString();
  return [token, wrapped]
    .filter(Boolean)
    .reduce((rest, secret) => rest.replaceAll(secret, '<token>'), text);
}

export function oauthBearer(login: BearerLogin): SASLOptions {
  const authenticate: SASLCustomAuthenticator = (
    _,
    connection,
    api,
    _user,
    _password,
    _token,
    done,
  ) => {
    guard(connection);
    const present = (token: string) =>
      saslOAuthBearer.authenticate(api, connection, token, login.extensions, (error, reply) => {
        const refusal = refusalIn(error, reply?.authBytes);
        if (refusal === undefined) return done(error, reply);
        login.forget?.();
        const message = `the broker refused the token: ${withoutToken(refusal, token)}`;
        done(new FirnError('denied', message, login.remedy));
      });
    login.token().then(present).catch(done);
  };
  return { mechanism: 'OAUTHBEARER', authenticate };
}
