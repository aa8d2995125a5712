import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import avro from 'avsc';
import { googleNames } from '../model/names.ts';
import { startKafka } from '../test/conformance/support/kafka.ts';
import { freePort, startServer, tool } from '../test/conformance/support/tools.ts';
import { historyConfig } from '../test/support/config.ts';
import { inFolder, rounded, selfTimed, sideBySide, verdict } from './support.ts';

const BATCH = 50_000;
const REPEATS = 5;
const DETAILS = Array.from({ length: 26 }, (_, at) => `field_${at}`);

const record = (name, fields) => ({
  type: 'record',
  name,
  fields: fields.map(([name, type]) => ({ name, type })),
});
const SCHEMA = record('Event', [
  ['id', 'long'],
  ['timestamp', { type: 'long', logicalType: 'timestamp-millis' }],
  ['type', 'string'],
  [
    'details',
    record(
      'Details',
      DETAILS.map((name) => [name, 'string']),
    ),
  ],
]);
const AVRO = avro.Type.forSchema(SCHEMA);
const FRAME = Buffer.from([0, 0, 0, 0, 1]);

/** An event of 30 fields, which is about 1 KB as JSON. */
const eventOf = (n) => ({
  id: n,
  timestamp: 1.77e12 + n,
  type: 'login',
  details: Object.fromEntries(DETAILS.map((name) => [name, `value ${n} `.padEnd(22, 'x')])),
});

const ENCODERS = {
  json: (event) => Buffer.from(JSON.stringify({ ...event, timestamp: new Date(event.timestamp) })),
  avro: (event) => Buffer.concat([FRAME, AVRO.toBuffer(event)]),
};

/** Three typed columns, a filter, a field that is left out and one that is hashed. */
const SHAPED = {
  columns: [
    { name: 'id', type: 'INTEGER' },
    { name: 'type' },
    { name: 'user', path: 'details.field_0' },
  ],
  filter: [{ path: 'type', notIn: ['ping'] }],
  excludeFields: ['details.field_1'],
  hashFields: ['details.field_0'],
};

let runs = 0;

async function measure(mode, topic, events, { kafka, storage, registry }) {
  const pipeline = { kafka: { brokers: kafka.brokers }, schemaRegistry: { url: registry } };
  const config = { ...historyConfig(pipeline, topic), name: `bench${++runs}` };
  const { stateBucket, archiveBucket } = googleNames(config);
  for (const name of [stateBucket, archiveBucket('digital')]) {
    await fetch(`${storage.url}/storage/v1/b`, { method: 'POST', body: JSON.stringify({ name }) });
  }
  const result = await selfTimed(['bench/history-child.js', mode, JSON.stringify(config)], {
    FIRN_GOOGLE_ENDPOINT: storage.url,
  });
  // Or the disk would fill, and writing it out would slow the next run.
  rmSync(path.join(storage.folder, archiveBucket('digital')), { recursive: true });
  if (result.events !== events)
    throw new Error(`${mode} read ${result.events} of ${events} events`);
  return result;
}

async function produce(kafka, format, events) {
  const topic = `${format}-${events}`;
  await kafka.createTopic(topic);
  await kafka.producer(async (producer) => {
    for (let first = 0; first < events; first += 500) {
      const values = Array.from({ length: 500 }, (_, at) => ENCODERS[format](eventOf(first + at)));
      await producer.send({ messages: values.map((value) => ({ topic, value })) });
    }
  });
  return { topic };
}

async function compare(events, servers) {
  const json = await produce(servers.kafka, 'json', events);
  const framed = await produce(servers.kafka, 'avro', events);
  const by = (mode, topic) => () => measure(mode, topic, events, servers);
  const found = await sideBySide(
    {
      'the bare client': by('stream', json),
      JSON: by('archive', json),
      Avro: by('archive', framed),
      'JSON, shaped': by('archive', { ...json, ...SHAPED }),
      'a backfill': by('backfill', { ...json, columns: SHAPED.columns }),
    },
    REPEATS,
  );
  const against = { JSON: ['the bare client', 0.6], Avro: ['JSON', 0.5], 'JSON, shaped': ['JSON'] };
  return Object.entries(found).map(([reader, { seconds, megabytes }]) => {
    const [peer, least] = against[reader] ?? [];
    const share = peer && rounded(found[peer].seconds / seconds);
    return {
      events,
      reader,
      seconds: rounded(seconds),
      'peak MB': megabytes,
      ...(peer && { 'share of the rate': `${share} of ${peer}` }),
      ...(least && { target: `${least}: ${verdict(share >= least)}` }),
    };
  });
}

export default () =>
  inFolder(async (folder) => {
    const port = await freePort();
    const options = `-scheme http -host 127.0.0.1 -port ${port} -filesystem-root ${folder} -log-level error`;
    const storage = await startServer(tool('fake-gcs-server'), options.split(' '), port);
    // A run asks for its one schema once, so a real registry would change nothing.
    const schemas = createServer((_, reply) =>
      reply.end(JSON.stringify({ schema: JSON.stringify(SCHEMA) })),
    );
    await once(schemas.listen(0, '127.0.0.1'), 'listening');
    const kafka = await startKafka();
    const registry = `http://127.0.0.1:${schemas.address().port}`;
    const servers = { kafka, storage: { ...storage, folder }, registry };
    try {
      console.table([...(await compare(BATCH, servers)), ...(await compare(10 * BATCH, servers))]);
    } finally {
      kafka.stop();
      storage.stop();
      schemas.close();
    }
  });
