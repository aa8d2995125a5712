import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { connectionsApiChannel, fetchV13 } from '@platformatic/kafka';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { KafkaTopics } from '../../runtime/adapters/kafka/topics.ts';
import { DEFAULT_RETRY_POLICY } from '../../runtime/core/retry-policy.ts';
import { range } from '../support/world.ts';
import { startKafka } from './support/kafka.ts';

const PARTITIONS = 12;
const text = (bytes) => bytes && Buffer.from(bytes).toString();

let kafka;
beforeAll(async () => {
  kafka = await startKafka();
  await kafka.createTopic('events', PARTITIONS);
  const messages = range(PARTITIONS, 0).map((partition) => ({
    topic: 'events',
    partition,
    timestamp: BigInt(Date.now()),
    key: Buffer.from(`key ${partition}`),
    value: Buffer.from(`value ${partition}`),
    headers: new Map([[Buffer.from('source'), Buffer.from('web')]]),
  }));
  await kafka.producer((producer) => producer.send({ messages }));
});
afterAll(() => kafka?.stop());

/** `logins` counts how often it has made its clients. */
async function connected(retryPolicy = {}) {
  const seen = { logins: 0 };
  const topics = new KafkaTopics({
    brokers: kafka.brokers,
    group: 'fetch',
    retryPolicy: { ...DEFAULT_RETRY_POLICY, ...retryPolicy },
    async connection() {
      seen.logins++;
      return {};
    },
  });
  onTestFinished(() => topics.close());
  return { topics, seen, partitions: await topics.partitions('events') };
}

test('many fetches at once each get their own partition, with keys and headers', async () => {
  const { topics, partitions } = await connected();
  const replies = await Promise.all(partitions.map((it) => topics.fetch(it, 0)));
  expect(
    replies.map(({ next, messages: [{ key, value, headers }] }) => [
      next,
      ...[key, value, ...headers.flat()].map(text),
    ]),
  ).toEqual(range(PARTITIONS, 0).map((n) => [1, `key ${n}`, `value ${n}`, 'source', 'web']));
});

test('once connected, a fetch is sent before its caller goes on', async () => {
  const { topics, partitions } = await connected();
  await topics.fetch(partitions[0], 0);
  const sent = [];
  const record = ({ apiKey }) => sent.push(apiKey);
  subscribe(connectionsApiChannel.start.name, record);
  const fetched = topics.fetch(partitions[1], 0);
  unsubscribe(connectionsApiChannel.start.name, record);
  expect(sent).toEqual([fetchV13.api.key]);
  await fetched;
});

test('a call that fails does not take the others with it', async () => {
  const { topics, partitions } = await connected({ retries: 0 });
  // The broker holds this fetch, since it is told of a message that is not there yet.
  const waiting = topics.fetch({ ...partitions[2], end: 2 }, 1);
  await expect(topics.partitions('absent')).rejects.toMatchObject({ kind: 'not-found' });
  await expect(waiting).resolves.toMatchObject({ messages: [], next: 1 });
});

test('closing ends the calls in flight without a retry, and a later call connects again', async () => {
  const { topics, partitions, seen } = await connected({ firstRetryMs: 1 });
  await topics.fetch(partitions[0], 0);
  const calls = Promise.allSettled([
    ...partitions.map((it) => topics.fetch({ ...it, end: 2 }, 1)),
    topics.commit(partitions[0], 1),
  ]);
  await topics.close();
  for (const { reason } of await calls) expect(reason.message).toMatch(/the client was closed/);
  expect(seen.logins).toBe(1);
  expect((await topics.fetch(partitions[0], 0)).next).toBe(1);
  expect(seen.logins).toBe(2);
});
