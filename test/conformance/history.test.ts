import path from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { historyNames } from '../../model/kinds/history/settings.ts';
import { DAY_MS } from '../../model/time.ts';
import { VERSION } from '../../model/version.ts';
import { historyPipeline } from '../../runtime/history/pipeline.ts';
import { range } from '../support/world.ts';
import { QUICK } from './support/cloud.ts';
import { Front, forward, NEVER } from './support/front.ts';
import { startFunction } from './support/function.ts';
import { googleError } from './support/google.ts';
import { deployHistory, exportArchive, followRowCounts } from './support/history.ts';
import { SASL_USER, startKafka } from './support/kafka.ts';

const WRITE_EVENTS = /^POST .*\/upload\/.*name=events\//;

let kafka;
beforeAll(async () => {
  kafka = await startKafka();
});
afterAll(() => kafka.stop());

const deploy = (pipeline = {}, partitions = 1) => deployHistory(kafka, { pipeline, partitions });

test("the installed CLI's copy of the Kafka client reads each codec", async () => {
  const cloud = await deploy();
  for (const [at, codec] of ['none', 'gzip', 'snappy', 'lz4'].entries())
    await cloud.send([at + 1], codec);
  const built = await import(path.resolve('dist/runtime/wiring/cloud/shared/kafka.js'));
  const topics = built.cloudTopics(cloud.settings.kafka, 'group', { retryPolicy: QUICK });
  await historyPipeline(cloud.settings, { ...cloud.ports, topics }).run({ trigger: 'manual' });
  expect(await cloud.archived()).toEqual(range(4));
});

test('the bundle archives each event once, though it and the broker are killed on the way', async () => {
  const cloud = await deploy({ batchSize: 150 }, 3);
  for (const [at, codec] of ['none', 'gzip', 'snappy', 'lz4'].entries())
    await cloud.send(range(500, 1 + at * 500), codec);
  // Ends the lease, as if its five minutes had passed.
  const endLease = () => cloud.ports.stateBucket.delete('history/digital.json');

  for (const afterTheWrite of [true, false]) {
    const consumer = await startFunction(cloud, { kind: 'history' });
    cloud.google.script(WRITE_EVENTS, (_, pass) => pass());
    cloud.google.script(WRITE_EVENTS, async (_, pass) => {
      if (afterTheWrite) await pass();
      consumer.kill();
      return NEVER();
    });
    await expect(consumer.wake()).rejects.toThrow();
    await endLease();
  }

  const consumer = await startFunction(cloud, { kind: 'history' });
  let restarted;
  cloud.google.script(WRITE_EVENTS, (_, pass) => {
    kafka.kill();
    restarted = new Promise((resolve) => setTimeout(resolve, 500)).then(kafka.start);
    return pass();
  });
  await consumer.wake();
  await restarted;
  await cloud.send(range(100, 2001));
  expect(await consumer.wake()).toMatchObject({ status: 200, outcome: 'finished' });
  expect(await cloud.archived()).toEqual(range(2100));
  expect(await cloud.pipeline.status()).toMatchObject({ runtimeVersion: VERSION });

  const [group] = await kafka.admin((admin) =>
    admin.listConsumerGroupOffsets({ groups: [historyNames(cloud.settings).group] }),
  );
  expect(group.topics[0].partitions.map(({ committedOffset }) => Number(committedOffset))).toEqual([
    700, 700, 700,
  ]);
});

test('two consumers that cut their batches differently double nothing', async () => {
  const cloud = await deploy({ batchSize: 70 }, 2);
  await cloud.send(range(1000));
  const other = await deploy();
  const rival = historyPipeline(
    { ...cloud.settings, batchSize: 110 },
    { ...cloud.ports, topics: other.ports.topics, stateBucket: other.ports.stateBucket },
  );
  cloud.google.script(WRITE_EVENTS, (_, pass) => pass().then(googleError(503, 'backendError')), 2);
  const reports = await Promise.all([cloud.run(), rival.run({ trigger: 'manual' })]);
  expect(reports).toMatchObject(Array(2).fill({ outcome: 'finished', problems: [] }));
  expect(await cloud.archived()).toEqual(range(1000));
  expect(cloud.google.seen(WRITE_EVENTS).length).toBeGreaterThan(
    (await cloud.ports.archive.list('events/')).length + 2,
  );
});

/** Gives a function the tokens of its own account, from a loopback server in the metadata's place. */
async function withOwnAccount({ stacks, env }, more = {}) {
  const metadata = await new Front(({ line }) => ({
    headers: { 'metadata-flavor': 'Google' },
    body: /identity.*audience=(.*)/.exec(line)?.[1] ?? '{"access_token":"own","expires_in":3600}',
    status: /identity|token/.test(line) ? 200 : 404,
  })).listen();
  const account = {
    GOOGLE_OAUTH_ACCESS_TOKEN: '',
    GOOGLE_CLOUD_PROJECT: 'acme-data',
    METADATA_SERVER_DETECTION: 'assume-present',
    GCE_METADATA_HOST: new URL(metadata.url).host,
  };
  return { stacks, env: { ...env, ...account, ...more } };
}

test('two instances of the bundle share a backlog, also when one is killed after a write', async () => {
  const cloud = await deploy({ batchSize: 50, consumers: 2 }, 4);
  const other = await startFunction(cloud, { kind: 'history' });
  const gateway = await new Front((request) =>
    forward(other.url, request).catch(() => ({ status: 503 })),
  ).listen();
  const deployed = await withOwnAccount(cloud, { FIRN_FUNCTION_URL: gateway.url });
  const consumer = await startFunction(deployed, { kind: 'history' });
  const writers = () => cloud.google.seen(WRITE_EVENTS).map(({ headers }) => headers.authorization);

  await cloud.send(range(800));
  expect(await consumer.wake()).toMatchObject({ status: 200, outcome: 'finished' });
  expect(writers().toSorted()).toEqual(
    ['dummy', 'own'].flatMap((it) => Array(8).fill(`Bearer ${it}`)),
  );
  expect(gateway.requests.map(({ headers }) => headers.authorization)).toEqual([
    `Bearer ${gateway.url}`,
  ]);

  await cloud.send(range(800, 801));
  const killOther = async ({ headers }, pass) => {
    const reply = await pass();
    if (headers.authorization === 'Bearer dummy') other.kill();
    return reply;
  };
  cloud.google.script(WRITE_EVENTS, killOther, Infinity);
  expect(await consumer.wake()).toMatchObject({ status: 200, outcome: 'finished' });
  expect(consumer.logs()).toContainEqual(
    expect.objectContaining({ message: 'backlog not shared' }),
  );
  expect(await cloud.archived()).toEqual(range(1600));
  expect((await cloud.pipeline.status()).streams).toMatchObject([{ rows: 1600, behind: 0 }]);
});

test('a batch that is filtered out whole is an empty file, which moves the partition on', async () => {
  const cloud = await deployHistory(kafka, { topic: { filter: [{ path: 'n', notIn: [1] }] } });
  await cloud.send([1]);
  expect(await cloud.run()).toMatchObject({ loads: [{ rows: 0, filtered: 1 }], problems: [] });
  expect(await cloud.ports.archive.list('events/')).toMatchObject([
    { bytes: 0, metadata: { end: '1' } },
  ]);
});

test('a broker that throttles is read to its end, by the consumer, the doctor and the estimate', async () => {
  const cloud = await deploy({ kafka: { brokers: kafka.brokers, group: 'throttled' } }, 2);
  await kafka.limitReading('throttled', 250_000);
  const padding = 'x'.repeat(10_000);
  for (const first of [1, 91, 181, 271]) {
    const messages = cloud.messages(range(90, first)).map((message, at) => ({
      ...message,
      value: Buffer.from(JSON.stringify({ n: first + at, padding })),
    }));
    await kafka.producer((it) => it.send({ messages }));
  }
  const fetches = vi.spyOn(cloud.ports.topics, 'fetch');
  const withheld = () =>
    fetches.mock.settledResults.filter(({ value }) => value.throttledMs && !value.messages.length);

  expect(await cloud.run()).toMatchObject({ outcome: 'finished', problems: [] });
  expect(withheld()).not.toEqual([]);
  expect(await cloud.archived()).toEqual(range(360));
  expect((await cloud.pipeline.status()).streams).toMatchObject([{ behind: 0 }]);

  fetches.mockClear();
  expect((await cloud.pipeline.volume()).bytes).toBeGreaterThan(360 * padding.length);
  const findings = await cloud.pipeline.doctor();
  expect(findings.find(({ check }) => check.includes(cloud.topic)).detail).toMatch(
    /2 partitions; [1-9]\d* of \d+ recent events fit/,
  );
  expect(withheld()).not.toEqual([]);
});

test('aborted transactions, markers and tombstones are passed over', async () => {
  const cloud = await deploy();
  await kafka.producer(
    async (producer) => {
      for (const [n, end] of [
        [-1, 'abort'],
        [1, 'commit'],
        [-2, 'abort'],
        [2, 'commit'],
        [-3, 'abort'],
      ]) {
        const transaction = await producer.beginTransaction();
        await transaction.send({
          messages: cloud.messages([n]).map((it) => ({ ...it, partition: 0 })),
        });
        await transaction[end]();
      }
    },
    { idempotent: true, transactionalId: cloud.topic },
  );
  await cloud.send([null, 3]);
  await expect
    .poll(async () => (await cloud.run()) && cloud.archived(), { timeout: 20_000 })
    .toEqual([1, 2, 3]);
  expect((await cloud.pipeline.status()).streams[0].deadLetters).toBe(0);
});

test('deleted offsets, a topic made anew and a missing topic are each named', async () => {
  const cloud = await deploy();
  const { topic } = cloud;
  const problems = async () => (await cloud.run()).problems.map(({ message }) => message);
  await cloud.send([1]);
  expect(await problems()).toEqual([]);
  await cloud.send([2, 3]);
  await kafka.admin((admin) =>
    admin.deleteRecords({ topics: [{ name: topic, partitions: [{ partition: 0, offset: 2n }] }] }),
  );
  expect(await problems()).toEqual([expect.stringContaining('deleted offsets 1 to 1')]);
  await kafka.admin((admin) => admin.deleteTopics({ topics: [topic] }));
  await expect
    .poll(problems, { timeout: 20_000 })
    .toEqual([expect.stringMatching(/unknown topic/i)]);
  await kafka.createTopic(topic);
  await cloud.send([4]);
  expect(await problems()).toEqual([expect.stringContaining('made anew')]);
  expect(await cloud.archived()).toEqual([1, 3, 4]);
});

test('SASL over TLS takes its secret from Secret Manager, and shows it in no error', async () => {
  const cloud = await deploy({
    kafka: { brokers: kafka.secureBrokers, sasl: 'PLAIN', secret: 'kafka' },
  });
  await cloud.send([1]);
  const runWith = (secret) => {
    cloud.google.script(/secrets\/kafka\//, () => ({ json: { payload: { data: btoa(secret) } } }));
    return cloud.run();
  };
  for (const secret of [
    'hunter2',
    JSON.stringify({ ...SASL_USER, ca: kafka.ca, password: 'hunter2' }),
    JSON.stringify(SASL_USER),
  ]) {
    const { problems } = await runWith(secret);
    expect(problems).toMatchObject([{ remedy: expect.stringMatching(/secret|store a JSON/) }]);
    expect(JSON.stringify(problems)).not.toMatch(/hunter2|only-for-tests/);
  }
  expect((await runWith(JSON.stringify({ ...SASL_USER, ca: kafka.ca }))).problems).toEqual([]);
  expect(await cloud.archived()).toEqual([1]);
});

test('a reload drains and disables the transfer, then loads and swaps on bqemulator', async () => {
  const cloud = await deploy({ batchSize: 2 });
  await cloud.send(range(5));
  await cloud.run();
  await cloud.insert([{ kafka_partition: 0, kafka_offset: 3 }]);
  expect(await cloud.ports.tables.ends('person_events')).toEqual({ 0: 4 });
  followRowCounts(cloud);
  await exportArchive(cloud);
  expect((await cloud.pipeline.verify({ repair: true })).differences).toHaveLength(1);
  expect(await cloud.run()).toMatchObject({
    outcome: 'finished',
    reloads: [{ reloaded: 1 }],
    problems: [],
  });

  const deeds = cloud.google.requests.flatMap(({ line, json }) => {
    if (/startManualRuns/.test(line)) return ['drain'];
    if (/^PATCH/.test(line)) return [json.disabled ? 'disable' : 'enable'];
    return Object.keys(json?.configuration ?? {}).filter((key) => /load|copy/.test(key));
  });
  expect(deeds).toEqual(['drain', 'disable', 'load', 'copy', 'enable']);
  expect(await cloud.ports.tables.checksum('person_events')).toEqual({ rows: 5, offsets: 10n });
  expect((await cloud.pipeline.verify({ repair: false })).differences).toEqual([]);
  expect((await cloud.pipeline.doctor()).filter(({ result }) => result !== 'ok')).toMatchObject([
    { result: 'warning', detail: 'no recent event has timestamp' },
  ]);
});

test('past 10,000 files a rebuild takes several loads, and swaps nothing if rows are missing', async () => {
  const cloud = await deploy();
  await cloud.insert([{ kafka_offset: 1 }]);
  const done = ({ json }) => ({
    json: { jobReference: json?.jobReference, status: { state: 'DONE' } },
  });
  cloud.google.script(/^POST .*\/jobs/, done, 3);
  cloud.google.script(/^GET .*\/jobs\/.*_load_/, done, 3);
  const files = range(20_001).map((n) => `events/person_events/${n}.jsonl`);
  await expect(
    cloud.ports.tables.rebuild({ table: 'person_events', id: 'a_1', files, rows: 20_001 }),
  ).rejects.toThrow('gave 0 rows, not 20001');
  expect(
    cloud.google
      .seen(/^POST .*\/jobs/)
      .map(({ json }) => json.configuration.load.sourceUris.length),
  ).toEqual([10_000, 10_000, 1]);
  expect(await cloud.ports.tables.abandon('person_events', 'a_1')).toBe(true);
  expect(cloud.google.seen(/^DELETE .*firn_reload/)).toHaveLength(1);
});

test('a swap is abandoned only when its job has ended, and can then not be started', async () => {
  const cloud = await deploy();
  const { tables } = cloud.ports;
  await cloud.insert([{ kafka_offset: 1 }]);
  cloud.google.script(/^GET .*_swap/, () => ({ json: { status: { state: 'RUNNING' } } }));
  expect(await tables.abandon('person_events', 'b_1')).toBe(false);
  expect(cloud.google.seen(/^DELETE/)).toEqual([]);
  expect(await tables.abandon('person_events', 'b_1')).toBe(true);
  await expect(
    tables.rebuild({ table: 'person_events', id: 'b_1', files: [], rows: 0 }),
  ).rejects.toThrow('gave up');
  expect(cloud.google.seen(/^DELETE .*firn_reload/)).toHaveLength(2);
  expect(cloud.google.requests.filter(({ json }) => json?.configuration?.copy)).toEqual([]);
});

test('retention deletes months on bqemulator and files on fake-gcs-server, and a reload agrees', async () => {
  const cloud = await deploy({ retention: '1 month', archiveRetention: '1 month' });
  const { archive, tables, clock, transfers } = cloud.ports;
  const times = ['2020-01-01T00:00:00Z', new Date().toISOString(), '2090-01-01T00:00:00Z'];
  const messages = cloud.messages(range(4)).map((message, n) => ({
    ...message,
    value: Buffer.from(JSON.stringify({ n, timestamp: times[n] ?? 'soon' })),
  }));
  await kafka.producer((it) => it.send({ messages }));
  await cloud.run();
  await cloud.insert(
    times.map((timestamp, n) => ({ timestamp, kafka_partition: 0, kafka_offset: n })),
  );
  expect(await tables.countBefore('person_events', '2020-02')).toBe(1);
  followRowCounts(cloud);
  const loadedAt = Date.now() + 1000;
  let later = 0;
  const ports = {
    ...cloud.ports,
    clock: { ...clock, now: () => Date.now() + later },
    transfers: {
      scheduled: true,
      start: (table) => transfers.start(table),
      setEnabled: (table, enabled) => transfers.setEnabled(table, enabled),
      // As if a run had loaded the file, and none were due since.
      status: async (table) => ({ ...(await transfers.status(table)), succeededAt: loadedAt }),
    },
  };
  const pipeline = historyPipeline(cloud.settings, ports);
  async function runAndReload(days, expected) {
    later = days * DAY_MS;
    expect((await pipeline.run({ trigger: 'manual' })).problems).toEqual([]);
    expect(await tables.checksum('person_events')).toEqual(expected);
    await exportArchive(cloud);
    await pipeline.reload({ force: false });
    const report = await pipeline.run({ trigger: 'manual' });
    expect(report).toMatchObject({ problems: [], reloads: [{ reloaded: 1 }] });
    expect(await tables.checksum('person_events')).toEqual(expected);
    expect((await pipeline.verify({ repair: false })).differences).toEqual([]);
  }

  await runAndReload(2, { rows: 2, offsets: 3n });
  expect(await archive.list('dead-letters/')).toHaveLength(1);
  await runAndReload(70, { rows: 1, offsets: 2n });
  expect([...(await archive.list('events/')), ...(await archive.list('dead-letters/'))]).toEqual(
    [],
  );
  await expect(archive.delete('events/person_events/gone.jsonl')).resolves.toBeUndefined();
});
