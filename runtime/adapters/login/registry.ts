import type { SchemaRegistryConfig } from '../../../model/config/schema-registry.ts';
import { REGISTRY_ROLE } from '../../../model/managed-kafka.ts';
import { FirnError } from '../../core/errors.ts';
import { basicLogin } from '../http/request.ts';
import { clientTokens } from './client-credentials.ts';
import {
  type Certificates,
  certificatesOf,
  type LoginSecret,
  readLoginSecret,
  userOf,
} from './secret.ts';
import { type LoginSources, TOKEN_TEXT } from './tokens.ts';

export interface RegistryLogin {
  readonly certificates: Certificates;
  headers(): Promise<Record<string, string>>;
  forget?(): void;
  /** What to do if the registry refuses it. */
  readonly remedy: string;
}

function fixedHeaders(secret: LoginSecret): Record<string, string> {
  const refuse = (why: string, remedy: string) =>
    new FirnError('denied', `the secret ${secret.id} ${why}`, remedy);
  const hasUser = secret.username !== undefined || secret.password !== undefined;
  const token = secret.token?.trim();
  if (token !== undefined) {
    if (hasUser) throw refuse('has both a token and a user', 'remove one of them');
    if (TOKEN_TEXT.test(token)) return { authorization: `Bearer ${token}` };
    throw refuse('has a token that is not one word of ASCII', 'store it without "Bearer"');
  }
  if (hasUser) {
    const { username, password } = userOf(secret);
    return { authorization: basicLogin(username, password) };
  }
  if (secret.clientId === undefined) return {};
  throw refuse('holds an OAuth client', 'set schemaRegistry.oauth.tokenUrl');
}

export async function registryLogin(
  { secret: id, oauth }: SchemaRegistryConfig,
  { readSecret, googleToken, timeoutMs }: LoginSources,
): Promise<RegistryLogin> {
  const secret = await readLoginSecret(id, readSecret);
  const certificates = certificatesOf(secret);
  if (oauth === undefined) {
    const headers = fixedHeaders(secret);
    const remedy = id
      ? `check the login in the secret ${id}, and that it may read the subjects`
      : 'name the secret that holds a login in schemaRegistry.secret';
    return { certificates, headers: async () => headers, remedy };
  }
  if (oauth === 'google') {
    return {
      certificates,
      headers: async () => ({ authorization: `Bearer ${(await googleToken()).value}` }),
      remedy: `grant the runtime's account ${REGISTRY_ROLE} on the registry's project`,
    };
  }
  const { token, forget } = clientTokens(oauth, secret, timeoutMs);
  const { logicalCluster, identityPoolId } = oauth.extensions ?? {};
  return {
    certificates,
    headers: async () => ({
      authorization: `Bearer ${await token()}`,
      ...(logicalCluster && { 'target-sr-cluster': logicalCluster }),
      ...(identityPoolId && { 'confluent-identity-pool-id': identityPoolId }),
    }),
    forget,
    remedy: `check scope, audience and extensions under schemaRegistry.oauth, and that the client in the secret ${id} may read the subjects`,
  };
}
