import { randomUUID } from 'node:crypto';
import { UnsecuredJWT } from 'jose';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { clientTokens } from '../../../../runtime/adapters/login/client-credentials.ts';
import { stackOf } from '../../../../runtime/core/errors.ts';
import { startHttp } from '../../../support/http-server.ts';

afterEach(() => vi.useRealTimers());

async function setUp(answer, config = {}) {
  const { url, requests, stop } = await startHttp(answer);
  onTestFinished(stop);
  // Tokens are kept by address, and a port may come up twice.
  const tokenUrl = `${url}/${randomUUID()}`;
  const tokensOf = (clientSecret = 'hush') =>
    clientTokens(
      { tokenUrl, ...config },
      { id: 'kafka', clientId: 'a:b', clientSecret, certificates: {} },
      5000,
    );
  return { requests, tokensOf, token: tokensOf().token };
}

test('asks as the standard says, and anew for a rotated secret', async () => {
  const config = { scope: 'read write', audience: 'kafka' };
  const { requests, tokensOf } = await setUp(() => [200, { access_token: 't' }], config);
  for (const secret of ['c+d~', 'c+d~', 'new']) expect(await tokensOf(secret).token()).toBe('t');
  expect(requests.map(({ headers }) => atob(headers.authorization.slice(6)))).toEqual([
    'a%3Ab:c%2Bd~',
    'a%3Ab:new',
  ]);
  expect(requests[0].body).toBe('grant_type=client_credentials&scope=read+write&audience=kafka');
});

const jwt = new UnsecuredJWT({ exp: 200 }).encode();

test.each([
  ['expires_in', { access_token: 't', expires_in: 400 }, 300],
  ['expires_in as text', { access_token: 't', expires_in: '400' }, 300],
  ["a JWT's earlier exp", { access_token: jwt, expires_in: 400 }, 150],
  ['no stated life', { access_token: 't' }, 45],
])('renews after three quarters of the life, given %s', async (_, grant, seconds) => {
  const { requests, token } = await setUp(() => [200, grant]);
  const requestsAt = async (time) => {
    vi.setSystemTime(time * 1000);
    await Promise.all([token(), token()]);
    return requests.length;
  };
  expect([await requestsAt(0), await requestsAt(seconds - 1), await requestsAt(seconds)]).toEqual([
    1, 1, 2,
  ]);
});

test.each([
  [400, { error: 'invalid_scope', error_description: 'hush' }, 'denied', '400, invalid_scope'],
  [401, { error: 'hush' }, 'denied', '401'],
  [200, { access_token: 'hush\u0001' }, 'not-found', '200'],
  [302, '<html>hush</html>', 'not-found', '302'],
  [503, '', 'unavailable', '503'],
])('reports status %i with %j, and keeps no failure', async (status, body, kind, ending) => {
  const replies = [
    [status, body],
    [200, { access_token: 't' }],
  ];
  const { token } = await setUp(() => replies.shift());
  const error = await token().catch((it) => it);
  expect(error).toMatchObject({ kind, message: expect.stringMatching(`status ${ending}$`) });
  expect(stackOf(error)).not.toContain('hush');
  expect(await token()).toBe('t');
});
