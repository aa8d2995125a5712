import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { forEachPipeline } from '../../cli/pipelines.ts';
import { duckdbString } from '../../model/quoting.ts';
import { configWith } from './config.ts';

export const CLI = path.resolve('dist/cli/main.js');

/** Removed when the test ends. Its name has characters that trip quoting and globs. */
export function temporaryFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), "firn o'test [1] "));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function duckdb(query, file = ':memory:') {
  const instance = await DuckDBInstance.create(file, { autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(query)).getRowsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

export const jsonl = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

/** A user's folder: a config for property 123, which is also the directory of local mode. */
export class Project {
  root = temporaryFolder();
  dataset = path.join(this.root, 'bigquery/acme-data/analytics_123');

  constructor(property = {}, rest = {}) {
    mkdirSync(this.dataset, { recursive: true });
    this.configure(property, rest);
  }

  configure(property = {}, rest = {}) {
    this.write('firn.yaml', stringify(configWith(property, rest)));
  }

  path(file) {
    return path.resolve(this.root, file);
  }

  read(file) {
    return readFileSync(this.path(file), 'utf8');
  }

  write(file, content, time = undefined) {
    mkdirSync(path.dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), content);
    if (time) utimesSync(this.path(file), new Date(time), new Date(time));
    return this.path(file);
  }

  table(file, content, time = undefined) {
    return this.write(path.join(this.dataset, file), content, time);
  }

  async parquet(file, query) {
    const written = this.table(file, '');
    await duckdb(`COPY (${query}) TO ${duckdbString(written)} (FORMAT PARQUET)`);
    return written;
  }

  /** Asks the pipeline in this process, as a command would. */
  async ask(question, now = undefined) {
    const options = { config: this.path('firn.yaml'), local: this.root, now };
    return (await forEachPipeline(options, {}, question))[0];
  }

  run(now = undefined) {
    return this.ask((pipeline) => pipeline.run({ trigger: 'manual' }), now);
  }

  query(query) {
    return duckdb(query, this.path('warehouse.duckdb'));
  }

  async raw(sink = 'ANALYTICS_123') {
    return (await this.query(`SELECT raw FROM ${sink} ORDER BY 1`)).flat();
  }

  /** The built CLI, in a process of its own. */
  firn(args, env = {}) {
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
      cwd: this.root,
      env: { ...process.env, ...env },
      encoding: 'utf8',
    });
    return { status, stdout, stderr };
  }

  local(...args) {
    return this.firn([...args, '--local', '.']);
  }
}
