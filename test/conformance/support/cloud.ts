import { randomBytes, randomInt } from 'node:crypto';
import { onTestFinished, vi } from 'vitest';
import { checkConfig } from '../../../model/config/check.ts';
import { datasetName } from '../../../model/kinds/ga4/export-types.ts';
import { ga4Properties } from '../../../model/kinds/ga4/settings.ts';
import { googleNames } from '../../../model/names.ts';
import { quoteName } from '../../../model/quoting.ts';
import { googleAccess } from '../../../runtime/adapters/google/access.ts';
import { GcsBucket } from '../../../runtime/adapters/google/gcs-bucket.ts';
import { ga4Pipeline } from '../../../runtime/ga4/pipeline.ts';
import { cloudGa4Ports } from '../../../runtime/wiring/cloud/ga4.ts';
import { BASE, silentLog } from '../../support/config.ts';
import { resourcesOf, synth } from '../../support/synth.ts';
import { exportedFile, googleFront, KEYS, makeBucket, makeDataset, upload } from './google.ts';
import { landFile, snowflakeFront, snowSql } from './snowflake.ts';

export const QUICK = { requestMs: 20_000, statementMs: 60_000, retries: 2, firstRetryMs: 1 };

const nameOf = ({ database, schema, name }) => quoteName(database, schema, name);

export async function applyBuckets(stacks) {
  for (const { name } of resourcesOf(stacks, 'google_storage_bucket')) await makeBucket(name);
  for (const { bucket, name, content } of resourcesOf(stacks, 'google_storage_bucket_object')) {
    if (content) await upload(bucket, name, content);
  }
}

/** Makes in the emulators what the synthesised stacks describe. */
async function apply(stacks) {
  const all = (kind) => resourcesOf(stacks, kind);
  await applyBuckets(stacks);
  const [{ name: database }] = all('snowflake_database');
  await snowSql(`CREATE DATABASE ${quoteName(database)}`);
  for (const { name } of all('snowflake_schema'))
    await snowSql(`CREATE SCHEMA ${quoteName(database, name)}`);
  for (const table of all('snowflake_table')) {
    const columns = table.column.map(({ name, type }) => `${quoteName(name)} ${type}`);
    await snowSql(`CREATE TABLE ${nameOf(table)} (${columns.join(', ')})`);
  }
  for (const { execute } of all('snowflake_execute')) await snowSql(execute);
}

/** The pipelines that `pipelines(name)` gives, deployed to the emulators under names of their own. */
export async function deployStaged(pipelines) {
  const name = `t${randomBytes(4).toString('hex')}`;
  const keyPair = { publicKey: KEYS.publicKey, secret: 'snowflake-key' };
  const config = {
    ...BASE,
    name,
    snowflake: { ...BASE.snowflake, database: name, keyPair },
    ...pipelines(name),
  };
  const checked = checkConfig(config);
  const stacks = synth(config);
  await apply(stacks);

  const stages = resourcesOf(stacks, 'snowflake_stage').map((stage) => {
    const [, bucket, prefix] = /^gcs:\/\/([^/]+)\/(.*)/.exec(stage.url);
    return { name: nameOf(stage), bucket, prefix };
  });
  const pipe = { executionState: 'RUNNING', pendingFileCount: 0 };
  const google = await googleFront(async (bucket, file) => {
    if (pipe.executionState !== 'RUNNING') return;
    for (const { copy_statement } of resourcesOf(stacks, 'snowflake_pipe')) {
      const [, table, stage] = /^COPY INTO (\S+).*@(\S+)\)/.exec(copy_statement);
      const { prefix } = stages.find((it) => it.name === stage);
      if (file.startsWith(prefix)) await landFile(table, file, exportedFile(bucket, file));
    }
    pipe.lastIngestedTimestamp = new Date().toISOString();
  });
  const snowflake = await snowflakeFront({
    pipeStatus: () => pipe,
    async copy(table, stage, files) {
      const { bucket, prefix } = stages.find((it) => it.name === stage);
      for (const file of files)
        await landFile(table, prefix + file, exportedFile(bucket, prefix + file));
    },
  });

  const env = {
    FIRN_GOOGLE_ENDPOINT: `${google.url}/{service}`,
    FIRN_SNOWFLAKE_URL: snowflake.url,
  };
  for (const [key, value] of Object.entries(env)) vi.stubEnv(key, value);
  onTestFinished(() => vi.unstubAllEnvs());

  const access = (retryPolicy = {}) =>
    googleAccess(BASE.google.project, undefined, process.env, { ...QUICK, ...retryPolicy });
  const loseState = async (object) =>
    new GcsBucket(await access(), googleNames(checked).stateBucket).delete(object);
  return { name, config, checked, stacks, google, snowflake, pipe, env, access, loseState };
}

/** One GA4 property. */
export async function deployToEmulators(property = {}) {
  const cloud = await deployStaged(() => ({
    ga4: [{ property: randomInt(1, 2 ** 40), ...property }],
  }));
  const { name, checked, access } = cloud;
  const [settings] = ga4Properties(checked);
  const ports = async (retryPolicy = {}) =>
    cloudGa4Ports(settings, await access(retryPolicy), silentLog);
  return {
    ...cloud,
    settings,
    ports,
    dataset: await makeDataset(settings.project, datasetName(settings.property)),
    /** A Snowflake table's full name, from the start of its own. */
    table: (prefix, schema = 'RAW') =>
      quoteName(name.toUpperCase(), schema, `${prefix}_${settings.property}`),
    run: async (retryPolicy = {}) =>
      ga4Pipeline(settings, await ports(retryPolicy)).run({ trigger: 'manual' }),
  };
}
