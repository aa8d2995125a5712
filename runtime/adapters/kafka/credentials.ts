import type { ConnectionOptions, SASLOptions } from '@platformatic/kafka';
import type { KafkaConfig } from '../../../model/config/kafka.ts';
import { CLIENT_ROLE } from '../../../model/managed-kafka.ts';
import { clientTokens } from '../login/client-credentials.ts';
import { certificatesOf, type LoginSecret, readLoginSecret, userOf } from '../login/secret.ts';
import type { LoginSources } from '../login/tokens.ts';
import { googleKafkaToken } from './google-token.ts';
import { type BearerLogin, oauthBearer } from './oauth-bearer.ts';

async function bearerLogin(
  oauth: NonNullable<KafkaConfig['oauth']>,
  secret: LoginSecret,
  { googleToken, googleEmail, timeoutMs }: LoginSources,
): Promise<BearerLogin> {
  if (oauth !== 'google') {
    return {
      ...clientTokens(oauth, secret, timeoutMs),
      extensions: oauth.extensions ?? {},
      remedy: `check that the broker trusts ${oauth.tokenUrl}, and scope, audience and extensions under kafka.oauth`,
    };
  }
  const email = await googleEmail();
  return {
    token: async () => googleKafkaToken(await googleToken(), email),
    extensions: {},
    remedy: `have the owner of the cluster's project run \`gcloud projects add-iam-policy-binding <project> --role=${CLIENT_ROLE} --member=serviceAccount:${email}\``,
  };
}

async function saslOptions(
  { sasl, oauth }: KafkaConfig,
  secret: LoginSecret,
  sources: LoginSources,
): Promise<SASLOptions | undefined> {
  if (!oauth) return sasl && { mechanism: sasl, ...userOf(secret) };
  const login = await bearerLogin(oauth, secret, sources);
  // Fetched ahead, since the client gives a connection only five seconds, with its login.
  await login.token();
  return oauthBearer(login);
}

export async function connectionOptions(
  kafka: KafkaConfig,
  sources: LoginSources,
): Promise<ConnectionOptions> {
  const secret = await readLoginSecret(kafka.secret, sources.readSecret);
  const sasl = await saslOptions(kafka, secret, sources);
  const tls = kafka.tls ?? (kafka.secret !== undefined || kafka.oauth !== undefined);
  return {
    ...(tls && { tls: certificatesOf(secret), tlsServerName: true }),
    ...(sasl && { sasl }),
  };
}
