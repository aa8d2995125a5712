import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import pRetry from 'p-retry';
import { startHttp } from '../../support/http-server.ts';
import { KAFKA_JARS, SASL_USER, startKafka } from './kafka.ts';
import { run, script, tool } from './tools.ts';

export const CLIENT_SECRET = 'only-for-tests';
export const SCRAM = ['SCRAM-SHA-256', 'SCRAM-SHA-512'];
const SECURITY = 'org.apache.kafka.common.security';

async function succeed(program, args) {
  const { status, stderr } = await run(program, args);
  if (status !== 0) throw new Error(stderr);
}

/** Signs a token for any client that knows the secret. A client's id may end in its tokens' seconds. */
async function startProvider() {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const header = { alg: 'RS256', kid: 'one' };
  const keys = [{ ...(await exportJWK(publicKey)), ...header, use: 'sig' }];
  const provider = { isDown: false, issued: [] };
  const server = await startHttp(async ({ url, headers, body }) => {
    if (url === '/keys') return [200, { keys }];
    if (provider.isDown) return [503, {}];
    const [client, secret] = atob(headers.authorization.slice('Basic '.length)).split(':');
    if (secret !== CLIENT_SECRET) return [401, { error: 'invalid_client' }];
    const seconds = Number(/\d+$/.exec(client) ?? 600);
    const token = await new SignJWT({ sub: client, aud: new URLSearchParams(body).get('audience') })
      .setProtectedHeader(header)
      .setIssuedAt()
      .setExpirationTime(`${seconds}s`)
      .sign(privateKey);
    provider.issued.push({ client, token });
    return [200, { access_token: token, token_type: 'Bearer', expires_in: seconds }];
  });
  return Object.assign(provider, server);
}

/** A certificate that signs itself, for a client or a server on loopback. */
async function makeCertificate(folder) {
  const [cert, key] = ['cert', 'key'].map((name) => path.join(folder, `${name}.pem`));
  const request = `req -x509 -newkey rsa:2048 -noenc -subj /CN=firn -addext subjectAltName=IP:127.0.0.1`;
  await succeed(tool('node', 'openssl'), [...request.split(' '), '-out', cert, '-keyout', key]);
  return { cert: readFileSync(cert, 'utf8'), key: readFileSync(key, 'utf8') };
}

/** One broker with a listener for each way to log in, and the identity provider that it trusts. */
export async function startKafkaWithLogins() {
  const folder = mkdtempSync(path.join(tmpdir(), 'firn-logins-'));
  const compile = [
    '-proc:none',
    '-cp',
    KAFKA_JARS,
    '-d',
    folder,
    script('GoogleTokenValidator.java'),
  ];
  const [provider, certificate] = await Promise.all([
    startProvider(),
    makeCertificate(folder),
    succeed('javac', compile),
  ]);
  const { username, password } = SASL_USER;
  const bearer = `${SECURITY}.oauthbearer.OAuthBearerLoginModule required;`;
  const options = {
    classPath: [KAFKA_JARS, folder].join(path.delimiter),
    javaOptions: [`-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${provider.url}/keys`],
    formatOptions: SCRAM.flatMap((it) => [
      '--add-scram',
      `${it}=[name=${username},password=${password}]`,
    ]),
    listeners: { OAUTH: 'SASL_SSL', GOOGLE: 'SASL_SSL', SCRAM: 'SASL_SSL', MUTUAL: 'SSL' },
    settings: `connections.max.reauth.ms=3600000
listener.name.oauth.sasl.enabled.mechanisms=OAUTHBEARER
listener.name.oauth.oauthbearer.sasl.jaas.config=${bearer}
listener.name.oauth.oauthbearer.sasl.server.callback.handler.class=${SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler
sasl.oauthbearer.jwks.endpoint.url=${provider.url}/keys
sasl.oauthbearer.expected.audience=kafka
sasl.oauthbearer.clock.skew.seconds=0
listener.name.google.sasl.enabled.mechanisms=OAUTHBEARER
listener.name.google.oauthbearer.sasl.jaas.config=${bearer}
listener.name.google.oauthbearer.sasl.server.callback.handler.class=GoogleTokenValidator
listener.name.scram.sasl.enabled.mechanisms=${SCRAM}
${SCRAM.map((it) => `listener.name.scram.${it.toLowerCase()}.sasl.jaas.config=${SECURITY}.scram.ScramLoginModule required;`).join('\n')}
listener.name.mutual.ssl.client.auth=required
listener.name.mutual.ssl.truststore.type=PEM
listener.name.mutual.ssl.truststore.location=${folder}/cert.pem`,
  };
  function cleanUp() {
    provider.stop();
    rmSync(folder, { recursive: true, force: true });
  }
  // The broker binds its seven ports long after they were found free, and ends if one is taken.
  const kafka = await pRetry(() => startKafka(options), {
    retries: 1,
    onFailedAttempt: ({ error }) => console.warn(error),
  }).catch((error) => {
    cleanUp();
    throw error;
  });
  function stop() {
    kafka.stop();
    cleanUp();
  }
  return { kafka, provider, certificate, stop };
}
