import { readFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { NOT_INJECTED } from './checks/errors.ts';

const sometimesThrows = (file, before, pipeline) => ({
  file,
  pipeline,
  remove: before,
  put: `if (++globalThis.mutantCalls === 2) null.field; ${before}`,
  throws: true,
});

/** Each takes one safeguard out of the shipped code. */
const MUTANTS = {
  'parent check': {
    file: 'runtime/staged/publish.ts',
    remove: '(heads[entry.slice]?.runId ?? null) === entry.parent',
    put: 'true',
  },
  'count check': {
    file: 'runtime/staged/publish.ts',
    remove: 'inserted === entry.rows',
    put: 'true',
  },
  'landing dedup': {
    file: 'runtime/staged/landing-table.ts',
    remove: /QUALIFY ROW_NUMBER.* = 1/,
    put: '',
  },
  'first fence check': {
    file: 'runtime/staged/publish.ts',
    remove: /sql`"TURN" < CAST\(\$\{turn\} AS BIGINT\)`/,
    put: 'sql`TRUE`',
  },
  'fence check before COMMIT': {
    file: 'runtime/staged/publish.ts',
    remove: /sql`"TURN" = CAST\(\$\{-turn\} AS BIGINT\)`/,
    put: 'sql`TRUE`',
  },
  "adoption of another consumer's file": {
    file: 'runtime/history/turn.ts',
    remove: 'await batch.write(archive, table)',
    put: '{ ...(await batch.write(archive, table)), end: batch.metadata.end }',
    pipeline: 'history',
  },
  "dropping of a batch that was read ahead of another consumer's file": {
    file: 'runtime/history/turn.ts',
    remove: 'ends.get(source) !== from',
    put: 'false',
    pipeline: 'history',
  },
  'withholding of a dead letter that cannot be shaped': {
    file: 'runtime/history/dead-letters.ts',
    remove: "{ encoding: 'utf8', value: '', withheld: true }",
    put: 'contentOf(event)',
    pipeline: 'history',
  },
  'copy of a file that was made with other columns': {
    file: 'runtime/history/reload.ts',
    remove: 'backfill?.nameOf(file) ?? file.name',
    put: 'file.name',
    pipeline: 'history',
  },
  "channel's token as the place to resume": {
    file: 'runtime/snowplow/partition-reader.ts',
    remove: 'Math.max(committed?.next ?? 0, stored?.next ?? 0)',
    put: '(stored?.next ?? 0)',
    pipeline: 'snowplow',
  },
  'wait for the commit': {
    file: 'runtime/snowplow/channel-writer.ts',
    remove: 'this.#sent[count]?.rows === 0',
    put: 'this.#sent[count]',
    pipeline: 'snowplow',
  },
  'check for rejected rows on opening': {
    file: 'runtime/snowplow/partition-reader.ts',
    remove: 'checked && errors > checked.errors',
    put: 'false',
    pipeline: 'snowplow',
  },
  'wait for a slow broker': {
    file: 'runtime/history/consumer.ts',
    remove: '!file && pauseMs !== undefined',
    put: 'false',
    pipeline: 'history',
  },
  'record of what was replayed': {
    file: 'runtime/history/replay.ts',
    remove: /earlier\.reduce\(.*\) === file\.deadLetters|!replayed\.has\(offset\)/g,
    put: (check) => `${check.startsWith('!')}`,
    pipeline: 'history',
  },
  "count of a history table's rows": {
    file: 'runtime/history/table-check.ts',
    remove: 'rows >= loaded',
    put: 'true',
    pipeline: 'history',
  },
  'refusal of a table that another archive has filled': {
    file: 'runtime/history/table-check.ts',
    remove: 'summary.files > 0 || rows === 0',
    put: 'true',
    pipeline: 'history',
  },
  'wait before a history table expires': {
    file: 'runtime/history/worker.ts',
    remove: 'state.retention[key] = seen',
    put: 'state.retention[key] = { ...seen, at: 0 }',
    pipeline: 'history',
  },
  'record of where expired files end': {
    file: 'runtime/history/state.ts',
    remove: 'ends: expiry.ends,',
    put: '',
    pipeline: 'history',
  },
  'copies of the rows that outlive their file': {
    file: 'runtime/history/expire-files.ts',
    remove: 'await keepRows(archive, table, file, rowsBefore);',
    put: '',
    pipeline: 'history',
  },
  'recount of a summary that may not know an expired file': {
    file: 'runtime/history/table-check.ts',
    remove: '18 * HOUR_MS',
    put: 'Infinity',
    pipeline: 'history',
  },
  "tokens of a pipeline's earlier names": {
    file: 'runtime/snowplow/channel-writer.ts',
    remove: 'suffix === undefined',
    put: 'true',
    pipeline: 'snowplow',
  },
  'check for a token that has gone back': {
    file: 'runtime/snowplow/partition-reader.ts',
    remove: '!stored?.committed ||',
    put: 'true ||',
    pipeline: 'snowplow',
  },
  'suppression list in the publish transaction': {
    file: 'runtime/ga4/privacy/suppression.ts',
    remove: '!erasurePassOf(heads) ||',
    put: 'true ||',
    pipeline: 'privacy',
  },
  "check for another user's id on a linked device": {
    file: 'runtime/privacy/person-rows.ts',
    remove: /CASE WHEN digest_0 IS NULL THEN|NULLIF\(\$\{new Sql\(user\)\}, ''\) IS NULL/g,
    put: (check) => (check.startsWith('CASE') ? 'CASE WHEN TRUE THEN' : 'TRUE'),
    pipeline: 'privacy',
  },
  'follow-up pass for new devices': {
    file: 'runtime/ga4/privacy/erasure-pass.ts',
    remove: 'needsFollowUp: true',
    put: 'needsFollowUp: false',
    pipeline: 'privacy',
  },
  'reopening of channels before an erasure': {
    file: 'runtime/snowplow/privacy/erasure-pass.ts',
    remove: /await fence\.reopenChannels\(\);/g,
    put: '',
    pipeline: 'snowplow/erasure',
  },
  "storing of an erased user's new devices": {
    file: 'runtime/snowplow/privacy/rules.ts',
    remove: 'filtered.newLinks.length > 0',
    put: 'false',
    pipeline: 'snowplow/erasure',
  },
  // These three only throw once in a seed, and the retry would hide that.
  'sound code in the staged load': sometimesThrows(
    'runtime/staged/export-run.ts',
    'const finished =',
    '.',
  ),
  'sound code in the consumer': sometimesThrows(
    'runtime/history/batch.ts',
    'const convert =',
    'history',
  ),
  'sound code in the loader': sometimesThrows(
    'runtime/snowplow/channel-writer.ts',
    'const readAt =',
    'snowplow',
  ),
};

/** The simulation, built on the source with one safeguard taken out. */
async function mutatedSimulation(name) {
  const { file, remove, put, pipeline = '.' } = MUTANTS[name];
  const source = readFileSync(file, 'utf8');
  const contents = source.replace(remove, put);
  if (contents === source) throw new Error(`${file} no longer has the ${name} in this form`);
  const outfile = path.resolve('node_modules/.cache/firn', `without ${name}.mjs`);
  const mutate = ({ onLoad }) =>
    onLoad({ filter: new RegExp(`${file}$`) }, () => ({ contents, loader: 'ts' }));
  await build({
    entryPoints: [`test/simulation/${pipeline}/simulate.ts`],
    plugins: [{ name: 'mutate', setup: mutate }],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    outfile,
  });
  return Object.entries(await import(outfile)).find(([key]) => key.startsWith('simulate'))[1];
}

const MAX_SEEDS = 60;

async function firstViolation(simulate, { throws = false }) {
  for (let seed = 1; seed <= MAX_SEEDS; seed++) {
    globalThis.mutantCalls = 0;
    const error = await simulate(seed, { duckdb: true }).then(
      () => undefined,
      (error) => error,
    );
    // A FirnError is Firn noticing the damage. Any other error only shows that the mutant is broken.
    const hasThrown = new RegExp(`${NOT_INJECTED}: (?!FirnError)`).test(error?.message);
    const isCaught = error?.cause.code === 'ERR_ASSERTION' && hasThrown === throws;
    if (isCaught) return error.message.split('\n')[0].slice(0, 90);
    if (error) throw error;
  }
}

let survivors = 0;
const [only = ''] = process.argv.slice(2);
for (const name of Object.keys(MUTANTS).filter((it) => it.includes(only))) {
  const violation = await firstViolation(await mutatedSimulation(name), MUTANTS[name]);
  console.log(`without the ${name}: ${violation ?? `NOT CAUGHT in ${MAX_SEEDS} seeds`}`);
  if (!violation) survivors++;
}
process.exitCode = survivors > 0 ? 1 : 0;
