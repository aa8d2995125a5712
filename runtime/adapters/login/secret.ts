import { createSecureContext } from 'node:tls';
import { z } from 'zod';
import { FirnError, messageOf } from '../../core/errors.ts';

const optional = z.string().optional();
const secretSchema = z.strictObject({
  username: optional,
  password: optional,
  token: optional,
  clientId: optional,
  clientSecret: optional,
  ca: optional,
  cert: optional,
  key: optional,
});
type Fields = z.output<typeof secretSchema>;

export type Certificates = Pick<Fields, 'ca' | 'cert' | 'key'>;

/** What a secret holds for a login to a broker or a schema registry. */
export interface LoginSecret extends Omit<Fields, keyof Certificates> {
  readonly id: string | undefined;
  readonly certificates: Certificates;
}

function parse(id: string, text: string): Fields {
  try {
    return secretSchema.parse(JSON.parse(text));
  } catch {
    // The parser's own message would quote the secret.
    const remedy =
      'store a JSON object with username and password, or clientId and clientSecret, or for a registry token; it may also have ca, cert and key as PEM';
    throw new FirnError('denied', `the secret ${id} is not as expected`, remedy);
  }
}

/** Node ignores a `ca` that is no PEM and a `cert` with no key, and the handshake then says little. */
export function certificatesOf({ id, username, certificates }: LoginSecret): Certificates {
  const { ca, cert, key } = certificates;
  const refuse = (why: string) =>
    new FirnError(
      'denied',
      `the secret ${id} ${why}`,
      'store ca, cert and key as PEM text, and the key without a passphrase',
    );
  if (ca && !ca.includes('-----BEGIN ')) throw refuse('has a ca that is not PEM');
  // Beside a password, half a pair does no harm.
  if (!username && !cert !== !key) throw refuse('has only one of cert and key');
  try {
    if (cert && key) createSecureContext({ cert, key });
  } catch (error) {
    throw refuse(`has a cert and key that cannot be used: ${messageOf(error)}`);
  }
  return certificates;
}

export async function readLoginSecret(
  id: string | undefined,
  readSecret: (id: string) => Promise<string>,
): Promise<LoginSecret> {
  if (id === undefined) return { id, certificates: {} };
  const { username, password, token, clientId, clientSecret, ...certificates } = parse(
    id,
    await readSecret(id),
  );
  return { id, username, password, token, clientId, clientSecret, certificates };
}

export function userOf({ id, username, password }: LoginSecret) {
  if (username && password) return { username, password };
  throw new FirnError('denied', `the secret ${id} has no username and password`, 'add them');
}
