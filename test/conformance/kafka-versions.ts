// Runs Firn's Kafka adapter against brokers from Maven Central, one after another, and prints a table.
// Usage: npm run test:kafka-versions [-- 3.9.2 4.0.2]
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { cloudTopics } from '../../runtime/wiring/cloud/shared/kafka.ts';
import { SASL_USER, startKafka } from './support/kafka.ts';
import { run, script } from './support/tools.ts';

const VERSIONS = '2.8.2 3.0.2 3.1.2 3.3.2 3.5.2 3.9.2 4.0.2 4.1.2 4.4.0'.split(' ');
const TEXTS = ['one', 'two', 'three'];
const retryPolicy = { requestMs: 10_000, retries: 3, firstRetryMs: 500 };

async function download(version, folder) {
  const pom = path.join(folder, 'pom.xml');
  const pinned = readFileSync(script('kafka.xml'), 'utf8');
  writeFileSync(pom, pinned.replace(/(?<=kafka_2\.13<\/artifactId>\s*<version>)[^<]+/, version));
  const goal = ['dependency:copy-dependencies', `-DoutputDirectory=${folder}`];
  const { status, stdout } = await run('mvn', ['--quiet', '--batch-mode', '--file', pom, ...goal]);
  if (status !== 0) throw new Error(stdout);
}

function loggedIn(kafka) {
  const data = btoa(JSON.stringify({ ...SASL_USER, ca: kafka.ca }));
  const client = { request: async () => ({ data: { payload: { data } } }) };
  const config = { brokers: kafka.secureBrokers, sasl: 'PLAIN', secret: 'kafka' };
  return cloudTopics(config, 'firn', { client, endpoint: String, retryPolicy });
}

async function readAndCommit(kafka, topics) {
  const topic = 'events';
  // A broker that Firn refuses may be too old for the test's own client too.
  await topics.partitions(topic).catch((error) => assert.equal(error.kind, 'not-found', error));
  await kafka.createTopic(topic);
  const messages = TEXTS.map((text) => ({ topic, value: Buffer.from(text) }));
  await kafka.producer((it) => it.send({ messages }));

  const [partition] = await topics.partitions(topic);
  assert.deepEqual([partition.earliest, partition.end], [0, TEXTS.length]);
  const fetched = await topics.fetch(partition, 0);
  assert.deepEqual(
    fetched.messages.map(({ value }) => String(value)),
    TEXTS,
  );
  await topics.commit(partition, fetched.next);
  const [group] = await kafka.admin((it) => it.listConsumerGroupOffsets({ groups: ['firn'] }));
  assert.equal(Number(group.topics[0].partitions[0].committedOffset), TEXTS.length);
}

async function outcomeOf(version) {
  const folder = mkdtempSync(path.join(tmpdir(), 'firn-kafka-jars-'));
  let kafka;
  let topics;
  try {
    await download(version, folder);
    kafka = await startKafka({ classPath: `${folder}/*` });
    topics = loggedIn(kafka);
    await readAndCommit(kafka, topics);
    return 'lists, fetches and commits';
  } catch (error) {
    if (error.kind === 'refused') return `refused: ${error.message}`;
    process.exitCode = 1;
    console.error(error);
    return `FAILED: ${error.message.split('\n')[0]}`;
  } finally {
    await topics?.close();
    kafka?.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

const asked = process.argv.slice(2);
for (const version of asked.length > 0 ? asked : VERSIONS)
  console.log(`${version}\t${await outcomeOf(version)}`);
