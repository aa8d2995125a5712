import { EventEmitter } from 'node:events';
import { ResponseError } from '@platformatic/kafka';
import { Impersonated, JWT, OAuth2Client } from 'google-auth-library';
import { expect, onTestFinished, test, vi } from 'vitest';
import { accountEmail } from '../../../../runtime/adapters/google/tokens.ts';
import { connectionOptions } from '../../../../runtime/adapters/kafka/credentials.ts';
import { googleKafkaToken } from '../../../../runtime/adapters/kafka/google-token.ts';
import { DEFAULT_RETRY_POLICY } from '../../../../runtime/core/retry-policy.ts';

const EMAIL = 'firn@acme-data.iam.gserviceaccount.com';
const TOKEN = { value: 'ya29.dummy-???>>>~', expiresAt: 1_893_456_000_999 };
const sources = {
  readSecret: async () => '{"username":"a","password":"b"}',
  googleToken: async () => TOKEN,
  googleEmail: async () => EMAIL,
};
const KEYLESS = { sasl: 'OAUTHBEARER', oauth: 'google' };

test("the token is what Google's managed-kafka-auth-login-handler 1.0.6 gave for the same input", () => {
  vi.setSystemTime(1_798_568_345_000);
  onTestFinished(() => vi.useRealTimers());
  expect(googleKafkaToken(TOKEN, EMAIL).split('.')).toEqual([
    'eyJ0eXAiOiJKV1QiLCJhbGciOiJHT09HX09BVVRIMl9UT0tFTiJ9',
    'eyJleHAiOjE4OTM0NTYwMDAsImlhdCI6MTc5ODU2ODM0NSwic2NvcGUiOiJrYWZrYSIsInN1YiI6ImZpcm5AYWNtZS1kYXRhLmlhbS5nc2VydmljZWFjY291bnQuY29tIn0',
    'eWEyOS5kdW1teS0_Pz8-Pj5-',
  ]);
});

test("the token's subject is the service account, and never a guess", async () => {
  const emailOf = (client) => accountEmail({ client, retryPolicy: DEFAULT_RETRY_POLICY });
  const sourceClient = new OAuth2Client();
  expect(await emailOf(new JWT({ email: EMAIL }))).toBe(EMAIL);
  expect(await emailOf(new Impersonated({ sourceClient, targetPrincipal: EMAIL }))).toBe(EMAIL);
  await expect(emailOf(sourceClient)).rejects.toThrow('needs a service account');
});

test.each([
  [{}, false],
  [{ secret: 'kafka' }, true],
  [{ secret: 'kafka', sasl: 'PLAIN', tls: false }, false],
  [KEYLESS, true],
])('TLS for %j is %s', async (config, expected) => {
  expect('tls' in (await connectionOptions(config, sources))).toBe(expected);
});

test.each([
  [{ ca: 'unused' }, false],
  [{ cert: 'with no key' }, true],
])('a password works beside %j, with tls: %s', async (stray, tls) => {
  const readSecret = async () => JSON.stringify({ username: 'a', password: 'b', ...stray });
  const { sasl } = await connectionOptions({ sasl: 'PLAIN', secret: 'kafka', tls }, { readSecret });
  expect(sasl).toEqual({ mechanism: 'PLAIN', username: 'a', password: 'b' });
});

/** Logs in to a broker that gives `reply(message)` as the arguments of its callback. */
async function logIn(reply, connection = new EventEmitter()) {
  const { sasl } = await connectionOptions(KEYLESS, sources);
  const api = (_, message, done) => done(...reply(String(message)));
  return new Promise((resolve) => sasl.authenticate('', connection, api, '', '', '', resolve));
}

test("a broker's refusal is repeated without the token", async () => {
  const error = await logIn((message) => {
    const errorMessage = `no ${/Bearer ([\w.-]+)/.exec(message)[1]} or ${TOKEN.value}`;
    return [new ResponseError(36, 2, { '/': [58, errorMessage] }, { errorMessage })];
  });
  expect(error).toMatchObject({
    kind: 'denied',
    message: 'the broker refused the token: no <token> or <token>',
  });
  expect(error.cause).toBeUndefined();
});

test('a connection that the broker ends stops its timer, and its late errors end no process', async () => {
  const connection = Object.assign(new EventEmitter(), { close: vi.fn() });
  const accept = () => [null, { authBytes: Buffer.alloc(0) }];
  for (const _ of [1, 2]) expect(await logIn(accept, connection)).toBeNull();
  expect(connection.emit('error', new Error('late'))).toBe(true);
  connection.emit('close');
  expect(connection.close).toHaveBeenCalledOnce();
});
