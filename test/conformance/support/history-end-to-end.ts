import { parse } from 'lossless-json';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { historyNames } from '../../../model/kinds/history/settings.ts';
import { linesOf } from '../../../runtime/history/files.ts';
import { CLI, Project } from '../../support/folder.ts';
import { QUICK } from './cloud.ts';
import { startFunction } from './function.ts';
import { deployHistory, exportArchive, followRowCounts } from './history.ts';
import { EMULATORS } from './own-emulators.ts';
import { run } from './tools.ts';

const API = `${EMULATORS.bqemulator}/bigquery/v2/projects/acme-data`;

async function askBigQuery(path, body = undefined) {
  const response = await fetch(API + path, {
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok || reply.status?.errorResult) throw new Error(JSON.stringify(reply));
  return reply;
}

/** An integer that a double would round is a bigint. */
const exactNumber = (text) =>
  /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);

function timestampOf(text) {
  const micros = BigInt(text);
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const second = new Date(Number((micros - fraction) / 1000n)).toISOString().slice(0, 19);
  return `${second}.${String(fraction).padStart(6, '0')}Z`;
}

const SQL_TYPES = { INTEGER: 'INT64', FLOAT: 'FLOAT64', NUMERIC: 'NUMERIC(38, 9)' };

const CELLS = {
  INTEGER: exactNumber,
  FLOAT: (text) => Number(text.replace(/inf$/, 'Infinity')),
  NUMERIC: (text) => text.replace(/(\.\d*?)0+$/, '$1').replace(/\.$/, ''),
  BOOLEAN: (text) => text === 'true',
  TIMESTAMP: timestampOf,
  JSON: (text) => parse(text, null, exactNumber),
};

/** A history pipeline whose way goes on from the archive into the table, with its bundle and CLI. */
export async function deployEndToEnd(kafka, options) {
  const cloud = await deployHistory(kafka, { ...options, retryPolicy: QUICK });
  const { archive } = cloud.ports;
  const { dataset: datasetId } = cloud.settings;
  const tableId = 'person_events';
  const project = new Project();
  project.write('firn.yaml', stringify(cloud.config));
  followRowCounts(cloud);
  const afterExport = async ({ json }, pass) => {
    if (json.configuration.load) await exportArchive(cloud);
    return pass();
  };
  cloud.google.script(/^POST .*\/jobs/, afterExport, Infinity);

  async function columns() {
    const { schema } = await askBigQuery(`/datasets/${datasetId}/tables/${tableId}`);
    return Object.fromEntries(schema.fields.map(({ name, type }) => [name, type]));
  }

  // bqemulator lists a column that a PATCH adds, and does not store it.
  async function withNewColumns({ json }, pass) {
    const known = await columns();
    const added = json.schema.fields.filter(({ name }) => !(name in known));
    for (const { name, type } of added) {
      const sqlType = SQL_TYPES[type] ?? type;
      const query = `ALTER TABLE ${datasetId}.${tableId} ADD COLUMN \`${name}\` ${sqlType}`;
      await askBigQuery('/queries', { query });
    }
    return pass();
  }
  cloud.google.script(/^PATCH .*\/tables\/person_events/, withNewColumns, Infinity);

  const loaded = new Set();
  /** Appends the new files, as Data Transfer would. */
  async function transfer() {
    const fresh = Object.entries(await files('events/')).filter(([name]) => !loaded.has(name));
    const known = Object.keys(await columns());
    await exportArchive(cloud);
    for (const [name, text] of fresh) {
      // BigQuery refuses a field that the table lacks, and bqemulator does not.
      for (const line of linesOf(text))
        expect(known).toEqual(expect.arrayContaining(Object.keys(JSON.parse(line))));
      const load = {
        sourceUris: [`gs://${historyNames(cloud.settings).archiveBucket}/${name}`],
        sourceFormat: 'NEWLINE_DELIMITED_JSON',
        destinationTable: { projectId: 'acme-data', datasetId, tableId },
        writeDisposition: 'WRITE_APPEND',
      };
      await askBigQuery('/jobs', { configuration: { load } });
      loaded.add(name);
    }
  }

  async function rows() {
    const { schema, rows = [] } = await askBigQuery('/queries', {
      query: `SELECT * FROM ${datasetId}.${tableId} ORDER BY kafka_offset`,
      formatOptions: { useInt64Timestamp: true },
    });
    const cell = ({ type }, text) => (text === null ? null : (CELLS[type] ?? String)(text));
    return rows.map(({ f }) =>
      Object.fromEntries(schema.fields.map((field, at) => [field.name, cell(field, f[at].v)])),
    );
  }

  /** The archive's texts, by their names. */
  async function files(prefix) {
    const names = (await archive.list(prefix)).map(({ name }) => name);
    return Object.fromEntries(
      await Promise.all(names.map(async (name) => [name, await archive.read(name)])),
    );
  }

  let consumer;
  const bundle = async () => (consumer ??= await startFunction(cloud, { kind: 'history' }));
  return {
    ...cloud,
    project,
    bundle,
    columns,
    transfer,
    rows,
    /** Wakes the bundle and runs a transfer. Returns all of the table's rows. */
    async load() {
      const { wake, logs } = await bundle();
      expect(await wake(), JSON.stringify(logs())).toMatchObject({
        status: 200,
        outcome: 'finished',
      });
      await transfer();
      return rows();
    },
    files,
    async deadLetters() {
      return Object.values(await files('dead-letters/'))
        .flatMap(linesOf)
        .map((line) => JSON.parse(line));
    },
    firn: (...args) => run(process.execPath, [CLI, ...args], { cwd: project.root, env: cloud.env }),
  };
}
