import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { checkConfig } from '../../../model/config/check.ts';
import { histories, historyNames } from '../../../model/kinds/history/settings.ts';
import { googleAccess } from '../../../runtime/adapters/google/access.ts';
import { linesOf } from '../../../runtime/history/files.ts';
import { historyPipeline } from '../../../runtime/history/pipeline.ts';
import { cloudHistoryPorts } from '../../../runtime/wiring/cloud/history.ts';
import { historyConfig, silentLog } from '../../support/config.ts';
import { resourcesOf, synth } from '../../support/synth.ts';
import { applyBuckets, QUICK } from './cloud.ts';
import { exportedFile, googleFront, makeDataset } from './google.ts';

/** Outlasts a broker's restart. */
const PATIENT = { ...QUICK, retries: 6, firstRetryMs: 100 };

/** Data Transfer has no emulator. These replies record what is asked, and load nothing. */
function scriptTransfer(google, { display_name }) {
  const config = { name: 'projects/1/locations/us/transferConfigs/c', displayName: display_name };
  const runs = [];
  const reply = (pattern, answer) =>
    google.script(pattern, (request) => ({ json: answer(request) ?? {} }), Infinity);
  reply(/^GET .*\/locations\/us\/transferConfigs\?/, () => ({ transferConfigs: [config] }));
  reply(/^GET .*\/c\/runs/, () => ({ transferRuns: runs }));
  reply(
    /^POST .*\/c:startManualRuns/,
    () =>
      void runs.unshift({
        state: 'SUCCEEDED',
        startTime: new Date(Date.now() + 1000).toISOString(),
      }),
  );
  reply(/^PATCH .*\/c\?updateMask=disabled/, ({ json }) => Object.assign(config, json));
}

/** A pipeline on the emulators under a name of its own, with a new topic unless `topic` names one. */
export async function deployHistory(kafka, options) {
  const { pipeline = {}, topic = {}, partitions = 1, retryPolicy = PATIENT } = options;
  const name = `t${randomBytes(4).toString('hex')}`;
  const config = {
    ...historyConfig(
      { dataset: name, kafka: { brokers: kafka.brokers }, ...pipeline },
      { topic: name, ...topic },
    ),
    name,
  };
  const [settings] = histories(checkConfig(config));
  const stacks = synth(config);
  await applyBuckets(stacks);
  const dataset = await makeDataset('acme-data', name);
  const [{ schema }] = resourcesOf(stacks, 'google_bigquery_table');
  await dataset.write('person_events', [], JSON.parse(schema));
  if (!topic.topic) await kafka.createTopic(name, partitions);
  const google = await googleFront(() => {});
  scriptTransfer(google, resourcesOf(stacks, 'google_bigquery_data_transfer_config')[0]);
  const env = { FIRN_GOOGLE_ENDPOINT: `${google.url}/{service}` };
  const access = await googleAccess(
    'acme-data',
    undefined,
    { ...process.env, ...env },
    retryPolicy,
  );
  const ports = cloudHistoryPorts(settings, access, silentLog);
  const messages = (numbers) =>
    numbers.map((n) => ({
      topic: name,
      partition: (n ?? 0) % partitions,
      key: Buffer.from('k'),
      value: n === null ? undefined : Buffer.from(`{"n":${n}}`),
    }));
  return {
    config,
    stacks,
    env,
    google,
    ports,
    settings,
    messages,
    topic: name,
    insert: (rows) => dataset.insert('person_events', rows),
    pipeline: historyPipeline(settings, ports),
    run: () => historyPipeline(settings, ports).run({ trigger: 'manual' }),
    send: (numbers, compression = 'none') =>
      kafka.producer((it) => it.send({ messages: messages(numbers), compression })),
    async archived() {
      const files = await ports.archive.list('events/');
      const texts = await Promise.all(files.map((file) => ports.archive.read(file.name)));
      return texts
        .flatMap(linesOf)
        .map((line) => JSON.parse(line).payload.n)
        .sort((a, b) => a - b);
    },
  };
}

/** bqemulator leaves numRows as it was when a copy or a DELETE changes a table. */
export function followRowCounts({ google, ports }) {
  const recounted = async ({ url }, pass) => {
    const { rows } = await ports.tables.checksum(/\/tables\/(\w+)/.exec(url)[1]);
    return { json: { ...JSON.parse((await pass()).body), numRows: String(rows) } };
  };
  google.script(
    /^GET .*\/tables\/(person_events|firn_reload_\w+_\d{4}_\d\d)(\?|$)/,
    recounted,
    Infinity,
  );
}

/** bqemulator loads from a folder. */
export async function exportArchive({ ports: { archive }, settings }) {
  for (const { name } of await archive.list('')) {
    const file = exportedFile(historyNames(settings).archiveBucket, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, await archive.read(name));
  }
}
