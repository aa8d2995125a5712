import type { ConnectionOptions } from '@platformatic/kafka';
import { z } from 'zod';
import type { KafkaConfig } from '../../../model/config/kafka.ts';
import { FirnError } from '../../core/errors.ts';

const optional = z.string().optional();
const secretSchema = z.strictObject({
  username: optional,
  password: optional,
  ca: optional,
  cert: optional,
  key: optional,
});

function parseSecret(id: string | undefined, text: string) {
  try {
    return secretSchema.parse(JSON.parse(text));
  } catch {
    // The parser's own message would quote the secret.
    const remedy = 'store a JSON object with username and password, or ca, cert and key as PEM';
    throw new FirnError('denied', `the secret ${id} is not as expected`, remedy);
  }
}

export async function connectionOptions(
  { tls, sasl, secret }: KafkaConfig,
  readSecret: (id: string) => Promise<string>,
): Promise<ConnectionOptions> {
  const { username, password, ...pem } = parseSecret(
    secret,
    secret ? await readSecret(secret) : '{}',
  );
  if (sasl && !(username && password)) {
    throw new FirnError('denied', `the secret ${secret} has no username and password`, 'add them');
  }
  return {
    ...((tls ?? secret !== undefined) && { tls: pem, tlsServerName: true }),
    ...(sasl && { sasl: { mechanism: sasl, username, password } }),
  };
}
