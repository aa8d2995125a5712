import { createPublicKey, generateKeyPairSync } from 'node:crypto';
import { stringify } from 'yaml';
import { UsageError } from '../../model/errors.ts';
import { isStreaming, PIPELINE_KINDS } from '../../model/kinds/index.ts';
import { snowflakeOf } from '../../model/names.ts';
import { type GoogleAccess, googleAccess } from '../../runtime/adapters/google/access.ts';
import { unlessStatus } from '../../runtime/adapters/google/calls.ts';
import { addSecret, readSecret } from '../../runtime/adapters/google/secrets.ts';
import { FirnError, isKind } from '../../runtime/core/errors.ts';
import { readConfig } from '../../stacks/config-files.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { print } from '../text/output.ts';

/** A key that is there stays, since a deployment may be logging in with it. */
async function ensurePrivateKey(access: GoogleAccess, secret: string, region: string) {
  const stored = await readSecret(access, secret).catch(unlessStatus(404));
  if (stored !== undefined) return { privateKey: stored, created: false };
  const { privateKey } = generateKeyPairSync('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
  await addSecret(access, secret, privateKey, region);
  return { privateKey, created: true };
}

function publicKeyOf(privateKey: string, secret: string): string {
  try {
    return createPublicKey(privateKey).export({ type: 'spki', format: 'der' }).toString('base64');
  } catch {
    throw new UsageError(
      `the secret ${secret} holds no unencrypted private key; name another in snowflake.keyPair.secret, or delete it`,
    );
  }
}

export default async function keypair(options: GlobalOptions): Promise<ExitStatus> {
  if (options.local !== undefined)
    throw new UsageError('local mode needs no key; leave out --local');
  const config = readConfig(options.config);
  const { project, region } = config.google;
  const { secret, kinds } = snowflakeOf(config).keyPair ?? {
    secret: `firn-${config.name}-snowflake-key`,
    kinds: PIPELINE_KINDS.filter(isStreaming),
  };
  const access = await googleAccess(project);
  const { privateKey, created } = await ensurePrivateKey(access, secret, region).catch(
    (error: unknown) => {
      if (!isKind(error, 'denied')) throw error;
      const remedy = `you need roles/secretmanager.admin, and the API: gcloud services enable secretmanager.googleapis.com --project=${project}`;
      throw new FirnError('denied', error.message, remedy);
    },
  );
  const keyPair = { kinds, secret, publicKey: publicKeyOf(privateKey, secret) };
  print(options, { created, keyPair }, () => [
    `  # The secret ${secret} ${created ? 'now holds a new' : 'already holds the'} private key. Put this under snowflake in ${options.config}:`,
    `  keyPair: ${stringify(keyPair, { collectionStyle: 'flow', lineWidth: 0 }).trim()}`,
  ]);
  return 0;
}
