// One measurement in a process of its own, on the built code, so that its peak memory is its alone.
import { Consumer, stringDeserializers } from '@platformatic/kafka';
import { checkConfig } from '../dist/model/config/check.js';
import { histories } from '../dist/model/kinds/history/settings.js';
import { googleAccess } from '../dist/runtime/adapters/google/access.js';
import { Backfill } from '../dist/runtime/history/backfill/files.js';
import { listEventFiles } from '../dist/runtime/history/contents.js';
import { historyPipeline } from '../dist/runtime/history/pipeline.js';
import { HashKey } from '../dist/runtime/privacy/hash-key.js';
import { cloudHistoryPorts } from '../dist/runtime/wiring/cloud/history.js';

const [mode, config] = process.argv.slice(2);
const [settings] = histories(checkConfig(JSON.parse(config)));
const log = { info() {}, warn: console.error, error: console.error };
const ports = cloudHistoryPorts(settings, await googleAccess('bench'), log);

/** The client as its manual uses it, timed from the first message, so without joining the group. */
async function stream() {
  const { name, topics, kafka, deployment } = settings;
  const [{ end }] = await ports.topics.partitions(topics[0].topic);
  const options = { clientId: name, groupId: deployment.name, bootstrapBrokers: kafka.brokers };
  const consumer = new Consumer({ ...options, deserializers: stringDeserializers });
  let events = 0;
  for await (const _ of await consumer.consume({
    topics: [topics[0].topic],
    mode: 'earliest',
    autocommit: false,
    maxWaitTime: 100,
  })) {
    if (events++ === 0) began = performance.now();
    if (events === end) break;
  }
  return events;
}

async function archive(archived = settings) {
  const transfers = { scheduled: true, status: async () => ({ enabled: true }) };
  // No transfer runs here, so the table stays empty.
  const tables = { rowCount: async () => 0 };
  const hashKey = async () => new HashKey('a key for this benchmark and no other', 'bench');
  const pipeline = historyPipeline(archived, { ...ports, transfers, tables, hashKey });
  const { loads, problems } = await pipeline.run({ trigger: 'manual' });
  if (loads.length === 0) throw new Error(`nothing was archived: ${JSON.stringify(problems)}`);
  return loads[0].rows;
}

/** Copies an archive that was made without the columns, as a reload does. */
async function backfill() {
  const [topic] = settings.topics;
  const events = await archive({ ...settings, topics: [{ ...topic, columns: [] }] });
  began = performance.now();
  const files = await listEventFiles(ports.archive, topic.table);
  await (await Backfill.open(settings, topic, ports)).prepare(files, async () => true);
  return events;
}

let began = performance.now();
const events = await { stream, archive, backfill }[mode]();
const seconds = (performance.now() - began) / 1000;
console.log(JSON.stringify({ events, seconds }));
process.exit();
