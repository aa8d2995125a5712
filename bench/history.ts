import { googleNames } from '../model/names.ts';
import { startKafka } from '../test/conformance/support/kafka.ts';
import { freePort, startServer, tool } from '../test/conformance/support/tools.ts';
import { historyConfig } from '../test/support/config.ts';
import { inFolder, rounded, selfTimed, sideBySide, verdict } from './support.ts';

const BATCH = 50_000;

/** An event of about 1 KB, in 30 fields. */
function eventOf(n) {
  const details = Object.fromEntries(
    Array.from({ length: 26 }, (_, at) => [`field_${at}`, `value ${n} `.padEnd(22, 'x')]),
  );
  return Buffer.from(
    JSON.stringify({
      id: n,
      timestamp: new Date(1.77e12 + n).toISOString(),
      type: 'login',
      details,
    }),
  );
}

let runs = 0;

async function measure(mode, topic, events, { kafka, storage }) {
  const config = {
    ...historyConfig({ kafka: { brokers: kafka.brokers } }, { topic }),
    name: `bench${++runs}`,
  };
  const { stateBucket, archiveBucket } = googleNames(config);
  for (const name of [stateBucket, archiveBucket('digital')]) {
    await fetch(`${storage.url}/storage/v1/b`, { method: 'POST', body: JSON.stringify({ name }) });
  }
  const result = await selfTimed(['bench/history-child.js', mode, JSON.stringify(config)], {
    FIRN_GOOGLE_ENDPOINT: storage.url,
  });
  if (result.events !== events)
    throw new Error(`${mode} read ${result.events} of ${events} events`);
  return result;
}

async function compare(events, servers) {
  const topic = `events-${events}`;
  await servers.kafka.createTopic(topic);
  await servers.kafka.producer(async (producer) => {
    for (let first = 0; first < events; first += 500) {
      await producer.send({
        messages: Array.from({ length: 500 }, (_, at) => ({ topic, value: eventOf(first + at) })),
      });
    }
  });
  const by = (mode) => () => measure(mode, topic, events, servers);
  const { archive, stream } = await sideBySide({ archive: by('archive'), stream: by('stream') });
  const share = rounded(stream.seconds / archive.seconds);
  return {
    events,
    seconds: rounded(archive.seconds),
    'peak MB': archive.megabytes,
    "the client's stream": rounded(stream.seconds),
    'share of its rate': share,
    'at least 0.5': verdict(share >= 0.5),
  };
}

export default () =>
  inFolder(async (folder) => {
    const port = await freePort();
    const options = `-scheme http -host 127.0.0.1 -port ${port} -filesystem-root ${folder} -log-level error`;
    const storage = await startServer(tool('fake-gcs-server'), options.split(' '), port);
    const kafka = await startKafka();
    try {
      console.table([
        await compare(BATCH, { kafka, storage }),
        await compare(10 * BATCH, { kafka, storage }),
      ]);
    } finally {
      kafka.stop();
      storage.stop();
    }
  });
