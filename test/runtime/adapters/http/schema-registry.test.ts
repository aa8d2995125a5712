import { describe, expect, onTestFinished, test } from 'vitest';
import { schemaRegistrySchema } from '../../../../model/config/schema-registry.ts';
import { stackOf } from '../../../../runtime/core/errors.ts';
import { cloudRegistry } from '../../../../runtime/wiring/cloud/shared/kafka.ts';
import { startHttp } from '../../../support/http-server.ts';

async function serve(answer) {
  const server = await startHttp(answer);
  onTestFinished(server.stop);
  return server;
}

/** `secrets` are the versions that Secret Manager gives in turn; the last one stays. */
async function setUp(answer, { config = {}, secrets = [], requestMs = 5000 } = {}) {
  const server = await serve(answer);
  const client = {
    credentials: {},
    getAccessToken: async () => ({ token: 'ya29.hush' }),
    async request() {
      const secret = secrets.length > 1 ? secrets.shift() : secrets[0];
      return { data: { payload: { data: btoa(JSON.stringify(secret)) } } };
    },
  };
  const registry = cloudRegistry(
    schemaRegistrySchema.parse({
      url: `${server.url}/api/`,
      ...(secrets.length > 0 && { secret: 'registry' }),
      ...config,
    }),
    { client, endpoint: String, retryPolicy: { requestMs, retries: 2, firstRetryMs: 1 } },
  );
  return { registry, ...server };
}

const ref = (subject, name = subject, version = 1) => ({ name, subject, version });
const holding = (references, subjects) => (request) => {
  const [, subject] = /subjects\/(.+)\/versions\/\d+\?deleted=true$/.exec(request.url) ?? [];
  if (!subject) return [200, { schema: 'top', schemaType: 'PROTOBUF', references }];
  const inner = subjects(decodeURIComponent(subject));
  return inner ? [200, { schema: subject, references: inner }] : [404, { error_code: 40401 }];
};

test('reads a schema by id or GUID, as Avro if it has no type, and calls nothing before', async () => {
  const { registry, requests } = await setUp(() => [200, { schema: '"long"' }]);
  expect(requests).toEqual([]);
  const guid = '0f8fad5b-d9cb-469f-a165-70867728950e';
  for (const id of [7, guid])
    expect(await registry.schema(id)).toEqual({ type: 'AVRO', text: '"long"', references: [] });
  expect(requests.map((it) => it.url)).toEqual([
    '/api/schemas/ids/7',
    `/api/schemas/guids/${guid}`,
  ]);
  expect(requests[0].headers.authorization).toBeUndefined();
});

test('gives each reference once, after those that it refers to', async () => {
  const subjects = { a: [ref('x/c.proto')], b: [ref('x/c.proto')], 'x/c.proto': [] };
  const { registry } = await setUp(holding([ref('a'), ref('b')], (name) => subjects[name]));
  expect(await registry.schema(1)).toEqual({
    type: 'PROTOBUF',
    text: 'top',
    references: [
      { name: 'x/c.proto', text: 'x%2Fc.proto' },
      { name: 'a', text: 'a' },
      { name: 'b', text: 'b' },
    ],
  });
});

test.each([
  [
    'a circle',
    (name) => [ref(name === '0' ? '1' : '0')],
    '0 version 1 -> 1 version 1 -> 0 version',
  ],
  ['no end', (name) => [ref(String(Number(name) + 1))], 'has more than 500 references'],
  ['a gap', () => undefined, 'schema 1 refers to 0 version 1, which the schema registry at'],
])('refuses references with %s', async (_, subjects, message) => {
  const { registry } = await setUp(holding([ref('0')], subjects));
  await expect(registry.schema(1)).rejects.toThrow(message);
});

test("takes only the registry's own code for a missing schema", async () => {
  const { registry } = await setUp(() => [404, { error_code: 40403 }]);
  expect(await registry.schema(1)).toBeUndefined();
});

test.each([
  [404, { error_code: 404 }, 'not-found', 1, 'schemaRegistry.url'],
  [404, '<html>hush</html>', 'not-found', 1, 'schemaRegistry.url'],
  [200, '<html>hush</html>', 'not-found', 1, 'schemaRegistry.url'],
  [200, { schema: 'hush', schemaType: 'XML' }, 'not-found', 1, 'schemaRegistry.url'],
  [401, { error_code: 401, message: 'hush' }, 'denied', 1, 'schemaRegistry.secret'],
  [403, { error_code: 40403 }, 'denied', 1, 'schemaRegistry.secret'],
  [429, '', 'unavailable', 3, 'tries again'],
  [500, { error_code: 40403 }, 'unavailable', 3, 'tries again'],
])('throws on status %i with %j', async (status, body, kind, tries, remedy) => {
  const { registry, requests } = await setUp(() => [status, body]);
  const error = await registry.schema(1).catch((it) => it);
  expect(error).toMatchObject({ kind, remedy: expect.stringContaining(remedy) });
  expect(error.message).toContain(`/schemas/ids/1 with status ${status}`);
  expect(stackOf(error)).not.toContain('hush');
  expect(requests).toHaveLength(tries);
});

test('gives up on a registry that is silent', async () => {
  const { registry } = await setUp(() => undefined, { requestMs: 20 });
  await expect(registry.schema(1)).rejects.toMatchObject({
    kind: 'unavailable',
    message: expect.stringContaining('no answer in 20 ms'),
  });
});

test('follows no redirect', async () => {
  const other = await serve(() => [200, { schema: '"long"' }]);
  const { registry } = await setUp(() => [307, '', { location: other.url }], {
    secrets: [{ token: 'hush' }],
  });
  await expect(registry.schema(1)).rejects.toMatchObject({
    remedy: expect.stringContaining('follows no redirect'),
  });
  expect(other.requests).toEqual([]);
});

describe('the login', () => {
  test.each([
    [{ secrets: [{ username: 'key', password: 'a:b' }] }, `Basic ${btoa('key:a:b')}`],
    [{ secrets: [{ token: 'hush\n' }] }, 'Bearer hush'],
    [{ config: { oauth: 'google' } }, 'Bearer ya29.hush'],
  ])('is sent for %j', async (options, authorization) => {
    const { registry, requests, url } = await setUp(() => [200, ['a', 'b']], options);
    expect(await registry.check()).toBe(`${url}/api lists 2 subjects`);
    expect(requests[0].headers.authorization).toBe(authorization);
  });

  test("of an OAuth client takes one token, and adds Confluent Cloud's headers", async () => {
    const provider = await serve(() => [200, { access_token: 'hush', expires_in: 600 }]);
    const extensions = { logicalCluster: 'lsrc-1', identityPoolId: 'pool-1' };
    const { registry, requests } = await setUp(() => [200, []], {
      config: { oauth: { tokenUrl: provider.url, extensions } },
      secrets: [{ clientId: 'firn', clientSecret: 'hush' }],
    });
    await Promise.all([registry.check(), registry.check()]);
    expect(provider.requests).toHaveLength(1);
    expect(requests[1].headers).toMatchObject({
      authorization: 'Bearer hush',
      'target-sr-cluster': 'lsrc-1',
      'confluent-identity-pool-id': 'pool-1',
    });
  });

  test('is read again after a refusal', async () => {
    const { registry } = await setUp(
      ({ headers }) => (headers.authorization === 'Bearer new' ? [200, ['a']] : [401, '']),
      { secrets: [{ token: 'old' }, { token: 'new' }] },
    );
    await expect(registry.check()).rejects.toMatchObject({ kind: 'denied' });
    expect(await registry.check()).toMatch(/lists 1 subject$/);
  });

  test.each([
    ['hush', 'is not as expected'],
    [{ user: 'hush' }, 'is not as expected'],
    [{ password: 'hush' }, 'has no username and password'],
    [{ token: 'Bearer hush' }, 'has a token that is not one word'],
    [{ token: 'hush', username: 'a' }, 'has both a token and a user'],
    [{ clientId: 'a', clientSecret: 'hush' }, 'holds an OAuth client'],
    [{ ca: 'hush' }, 'has a ca that is not PEM'],
    [{ key: 'hush' }, 'has only one of cert and key'],
    [{ cert: 'hush', key: 'hush' }, 'has a cert and key that cannot be used'],
  ])('%j is refused, and not quoted', async (secret, message) => {
    const { registry, requests } = await setUp(() => [200, []], { secrets: [secret] });
    const error = await registry.check().catch((it) => it);
    expect(error.message).toContain(`the secret registry ${message}`);
    expect(stackOf(error)).not.toContain('hush');
    expect(requests).toEqual([]);
  });
});

test.each([
  [{ url: 'registry:8081' }, 'url is not a URL'],
  [{ url: 'https://a.example,https://b.example' }, 'url is not a URL'],
  [{ url: 'https://a:b@registry.example', secret: 's' }, 'url has a login'],
  [{ url: 'http://registry.example', secret: 's' }, 'url would carry the login unencrypted'],
  [{ url: 'http://localhost.example', secret: 's' }, 'url would carry the login unencrypted'],
  [{ url: 'https://registry.example', oauth: 'google' }, "url is not Google's registry"],
  [{ url: 'https://a.example', oauth: { tokenUrl: 'https://b.example' } }, 'secret is missing'],
])('the config %j is refused', (config, message) => {
  const { issues } = schemaRegistrySchema.safeParse(config).error;
  expect(issues.map((it) => `${it.path.join('.')} ${it.message}`)).toEqual([
    expect.stringContaining(message),
  ]);
});
