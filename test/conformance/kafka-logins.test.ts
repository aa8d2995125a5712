import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import zlib from 'node:zlib';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { checkConfig } from '../../model/config/check.ts';
import { histories } from '../../model/kinds/history/settings.ts';
import { snowplows } from '../../model/kinds/snowplow/settings.ts';
import { googleAccess } from '../../runtime/adapters/google/access.ts';
import { stackOf } from '../../runtime/core/errors.ts';
import { cloudHistoryPorts } from '../../runtime/wiring/cloud/history.ts';
import { cloudRegistry } from '../../runtime/wiring/cloud/shared/kafka.ts';
import { cloudSnowplowPorts } from '../../runtime/wiring/cloud/snowplow.ts';
import { BASE, historyConfig, silentLog } from '../support/config.ts';
import { startHttp } from '../support/http-server.ts';
import { range } from '../support/world.ts';
import { QUICK } from './support/cloud.ts';
import { SASL_USER } from './support/kafka.ts';
import { CLIENT_SECRET, SCRAM, startKafkaWithLogins } from './support/kafka-logins.ts';
import { run, tool } from './support/tools.ts';

const TOPIC = 'events';
const ACCOUNT = 'firn@acme-data.iam.gserviceaccount.com';

let kafka;
let provider;
let certificate;
beforeAll(async () => {
  const started = await startKafkaWithLogins();
  ({ kafka, provider, certificate } = started);
  await kafka.createTopic(TOPIC);
  await send(TOPIC, ['one']);
  return started.stop;
});

const send = (topic, texts) =>
  kafka.producer((it) =>
    it.send({ messages: texts.map((text) => ({ topic, value: Buffer.from(text) })) }),
  );

/** As the CLI has it: the runtime's account is impersonated. */
async function accessWith(secret, { accessToken = `of-${ACCOUNT}` } = {}) {
  const google = await startHttp(({ url }) =>
    url.includes('generateAccessToken')
      ? [200, { accessToken, expireTime: new Date(Date.now() + 3_600_000) }]
      : [200, { payload: { data: btoa(JSON.stringify(secret)) } }],
  );
  onTestFinished(google.stop);
  const env = { GOOGLE_OAUTH_ACCESS_TOKEN: 'own', FIRN_GOOGLE_ENDPOINT: `${google.url}/{service}` };
  return googleAccess('acme-data', ACCOUNT, env, QUICK);
}

const TOPICS_OF = {
  history(config, access) {
    const [settings] = histories(checkConfig(historyConfig({ kafka: config })));
    return cloudHistoryPorts(settings, access, silentLog).topics;
  },
  snowplow(config, access) {
    const snowplow = [{ name: 'web', kafka: { ...config, topic: TOPIC } }];
    const [settings] = snowplows(checkConfig({ ...BASE, snowplow }));
    return cloudSnowplowPorts(settings, access, silentLog).source.topics;
  },
};

async function connect(kind, config, secret = {}, options = {}) {
  const access = await accessWith({ ca: kafka.ca, ...secret }, options);
  const topics = TOPICS_OF[kind]({ secret: 'kafka', ...config }, access);
  onTestFinished(() => topics.close());
  return topics;
}

/** Lists, fetches and commits, each of which has a connection of its own. */
async function read(topics, topic = TOPIC) {
  const [partition] = await topics.partitions(topic);
  const { messages, next } = await topics.fetch(partition, 0);
  await topics.commit(partition, next);
  return messages.map(({ value }) => String(value));
}

async function refusal(topics) {
  const error = await read(topics).catch((it) => it);
  const tokens = provider.issued.map(({ token }) => token);
  for (const secret of [CLIENT_SECRET, 'hunter2', ...tokens])
    expect(stackOf(error) + error.remedy).not.toContain(secret);
  return `${error.kind}: ${error.message}; ${error.remedy}`;
}

const oauth = (more = {}) => ({
  brokers: kafka.brokersOf.OAUTH,
  sasl: 'OAUTHBEARER',
  oauth: { tokenUrl: `${provider.url}/token`, audience: 'kafka', ...more },
});
const keyless = () => ({ brokers: kafka.brokersOf.GOOGLE, sasl: 'OAUTHBEARER', oauth: 'google' });
const client = (clientId) => ({ clientId, clientSecret: CLIENT_SECRET });
const tokensOf = (clientId) => provider.issued.filter((it) => it.client === clientId).length;

describe.each(['history', 'snowplow'])('%s logs in', (kind) => {
  test('by client credentials, with one token for all connections and wake-ups', async () => {
    const config = oauth({ extensions: { logicalCluster: 'lkc-1' } });
    for (const _ of range(2))
      expect(await read(await connect(kind, config, client(kind)))).toEqual(['one']);
    expect(tokensOf(kind)).toBe(1);
  });

  test("as the runtime's Google account", async () => {
    expect(await read(await connect(kind, keyless()))).toEqual(['one']);
  });

  test.each(SCRAM)('by %s', async (sasl) => {
    const config = { brokers: kafka.brokersOf.SCRAM, sasl };
    expect(await read(await connect(kind, config, SASL_USER))).toEqual(['one']);
    const wrong = await connect(kind, config, { ...SASL_USER, password: 'hunter2' });
    expect(await refusal(wrong)).toMatch(/^denied: .*check the secret/);
  });

  test('by a client certificate', async () => {
    const config = { brokers: kafka.brokersOf.MUTUAL };
    expect(await read(await connect(kind, config, certificate))).toEqual(['one']);
    expect(await refusal(await connect(kind, config))).toMatch(/certificate/);
  });
});

describe('a login that fails names its remedy', () => {
  test('if the broker refuses the token, which is not used again', async () => {
    const topics = await connect('history', oauth({ audience: 'other' }), client('stranger'));
    expect(await refusal(topics)).toMatch(/^denied: .*refused the token.*invalid_token.*audience/);
    await refusal(topics);
    expect(tokensOf('stranger')).toBe(2);
  });

  test("if the broker refuses Google's token", async () => {
    const topics = await connect('history', keyless(), {}, { accessToken: 'hunter2' });
    expect(await refusal(topics)).toContain(
      `--role=roles/managedkafka.client --member=serviceAccount:${ACCOUNT}`,
    );
  });

  test('if the provider refuses the client', async () => {
    const topics = await connect('history', oauth(), { clientId: 'a', clientSecret: 'hunter2' });
    expect(await refusal(topics)).toMatch(
      /^denied: .*invalid_client.*clientSecret in the secret kafka/,
    );
  });

  test.each([
    ['SCRAM', 'OAUTHBEARER', /^denied: .*set kafka.sasl to a mechanism/],
    ['MUTUAL', 'OAUTHBEARER', /^denied: .*this port takes no SASL/],
    ['OAUTH', undefined, /check kafka.brokers, tls and sasl/],
  ])('if the listener %s is asked for %s', async (listener, sasl, expected) => {
    const config = { ...(sasl && oauth()), brokers: kafka.brokersOf[listener] };
    const topics = await connect('history', config, { ...client('a'), ...certificate });
    expect(await refusal(topics)).toMatch(expected);
  });
});

test('a connection outlives its tokens, and reading resumes after the provider was down', async () => {
  const topics = await connect('snowplow', oauth(), client('brief4'));
  await read(topics);
  let connections = 0;
  const count = () => connections++;
  subscribe('tracing:plt:kafka:connections:connects:start', count);
  onTestFinished(() => {
    unsubscribe('tracing:plt:kafka:connections:connects:start', count);
    provider.isDown = false;
  });
  // The broker hangs up on a request that comes after its connection's token has expired.
  await expect.poll(() => tokensOf('brief4'), { timeout: 30_000 }).toBeGreaterThanOrEqual(3);
  await setTimeout(500);
  expect(await read(topics)).toEqual(['one']);
  expect(connections).toBe(0);

  provider.isDown = true;
  await expect
    .poll(() => refusal(topics), { timeout: 30_000, interval: 500 })
    .toMatch(/^unavailable: .*identity provider.*status 503/);
  provider.isDown = false;
  expect(await read(topics)).toEqual(['one']);
  expect(connections).toBeGreaterThan(0);
});

describe("batches that the broker's own Java codecs compressed", () => {
  const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'];
  // Enough for several blocks of each codec's framing.
  const texts = range(3000).map((n) => `event ${n} `.repeat(10));
  beforeAll(async () => {
    for (const codec of CODECS) {
      await kafka.createTopic(codec, 1, [{ name: 'compression.type', value: codec }]);
      await send(codec, texts);
    }
  });

  test('are read by the built code on the deployed Node', async () => {
    const program = `
      import { cloudTopics } from '${path.resolve('dist/runtime/wiring/cloud/shared/kafka.js')}';
      const [brokers, codecs, retryPolicy] = JSON.parse(process.argv[1]);
      const topics = cloudTopics({ brokers }, 'group', { retryPolicy });
      const read = [];
      for (const codec of codecs) {
        const { messages } = await topics.fetch((await topics.partitions(codec))[0], 0);
        read.push(messages.map(({ value }) => String(value)));
      }
      await topics.close();
      console.log(JSON.stringify(read));`;
    const input = JSON.stringify([kafka.brokers, CODECS, QUICK]);
    const { stdout, stderr } = await run(tool('node'), [
      '--input-type=module',
      '-e',
      program,
      input,
    ]);
    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toEqual(CODECS.map(() => texts));
  });

  test.each(CODECS)(
    'with %s are read on this Node, or it names the one that can',
    async (codec) => {
      const topics = await connect('history', { brokers: kafka.brokers, tls: false });
      if (codec !== 'zstd' || 'zstdDecompressSync' in zlib) {
        expect(await read(topics, codec)).toEqual(texts);
      } else {
        await expect(read(topics, codec)).rejects.toMatchObject({
          kind: 'refused',
          remedy: expect.stringContaining('Node 24'),
        });
      }
    },
  );
});

test("a registry's private CA and the client certificate come from its secret", async () => {
  const ca = certificate.cert;
  const server = await startHttp(() => [200, ['a']], { ...certificate, ca, requestCert: true });
  onTestFinished(server.stop);
  const check = async (secret) =>
    cloudRegistry({ url: server.url, secret: 'registry' }, await accessWith(secret)).check();
  expect(await check({ ca, ...certificate })).toContain('lists 1 subject');
  for (const secret of [certificate, { ca }]) {
    await expect(check(secret)).rejects.toMatchObject({
      kind: 'denied',
      remedy: expect.stringContaining('private CA'),
    });
  }
});
