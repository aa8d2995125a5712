import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { forEachPipeline } from '../cli/pipelines.ts';
import { STARTER } from '../cli/starter.ts';
import { formatCount, formatTable } from '../cli/text/output.ts';
import { playGa4 } from './ga4.ts';
import { OTHER_PIPELINES, playOthers } from './others.ts';
import { DIRECTORY, firn, OPTIONS } from './stage.ts';

/** The demo's clock stops here, and a status is of that moment. */
const END = '2026-03-06T18:05:00Z';

/** Fills in the starter's line for Snowplow. Local mode never logs in, so the private key is let go. */
function withKeyPair(starter: string): string {
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const text = publicKey.export({ type: 'spki', format: 'der' }).toString('base64');
  return starter.replace(/# (keyPair: .*publicKey: )\S+/, `$1${text}`);
}

/** Plays all four pipelines in a folder of its own, and holds each sink against its source. */
export default async function demo(): Promise<0> {
  rmSync(DIRECTORY, { recursive: true, force: true });
  mkdirSync(DIRECTORY);
  writeFileSync(OPTIONS.config, withKeyPair(STARTER) + OTHER_PIPELINES);
  console.log(`Firn ${firn('synth')}`);

  const expected = [...(await playGa4()), ...(await playOthers())];
  await forEachPipeline({ ...OPTIONS, now: END }, {}, (it) => it.run({ trigger: 'manual' }));
  const counts = expected.map(
    ({ sink, where = 'TRUE' }) => `(SELECT count(*) FROM ${sink} WHERE ${where})`,
  );
  const [{ found }]: [{ found: number[] }] = JSON.parse(
    firn('sql', '--local', DIRECTORY, '--json', `SELECT [${counts.join(', ')}] AS found`),
  );
  const rows = expected.map(({ source, rows, sink }, at) => [
    source,
    formatCount(rows),
    formatCount(found[at] ?? 0),
    sink,
  ]);
  console.log(`\n${formatTable(['source', 'expected', 'loaded', 'sink'], rows)}\n`);
  if (expected.some(({ rows }, at) => rows !== found[at]))
    throw new Error('a sink differs from its source');

  const query = 'SELECT event_name, count(*) FROM EVENTS_123456789 GROUP BY 1';
  console.log(`Every count matches. Try:
  npx firn sql --local ${DIRECTORY} "${query}"
  npx firn status --local ${DIRECTORY} -c ${OPTIONS.config} --now ${END}`);
  return 0;
}
