import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { forEachPipeline } from '../cli/pipelines.ts';
import { formatCount } from '../cli/text/output.ts';
import { isoTime, MINUTE_MS } from '../model/time.ts';
import type { LoadReport } from '../runtime/core/pipeline.ts';

export const DIRECTORY = '.firn-demo';
/** The demo has a config of its own, so that it plays whatever is done to the user's. */
export const OPTIONS = { config: path.join(DIRECTORY, 'firn.yaml'), local: DIRECTORY };

/** The rows that some of a sink should have in the end. */
export interface Expectation {
  readonly source: string;
  readonly rows: number;
  readonly sink: string;
  readonly where?: string;
}

export function firn(...args: string[]): string {
  const main = fileURLToPath(new URL('../cli/main.js', import.meta.url));
  const env = { ...process.env, CI: '', CDKTF_OUTDIR: path.join(DIRECTORY, 'cdktf.out') };
  return execFileSync(process.execPath, [main, ...args, '-c', OPTIONS.config], { env }).toString();
}

function summary(loads: readonly LoadReport[]): string {
  if (loads.length === 0) return 'nothing to load';
  const rows = loads.reduce((total, load) => total + load.rows, 0);
  if (loads.length > 3)
    return `backfilled ${formatCount(loads.length, 'table')}, ${formatCount(rows, 'row')}`;
  return loads
    .map(({ slice, action, reason, rows, deadLetters = 0, badRows = 0 }) => {
      const aside = deadLetters + badRows > 0 ? `, ${deadLetters + badRows} set aside` : '';
      return `${slice.replace('/2026-', ' ')} ${action === 'append' ? '+' : ''}${formatCount(rows)} (${reason})${aside}`;
    })
    .join(', ');
}

/** Runs a pipeline a minute after something has happened, and tells what it did. */
export async function runAfter(name: string, time: string, says: string): Promise<void> {
  const now = isoTime(Date.parse(time) + MINUTE_MS);
  const reports = await forEachPipeline({ ...OPTIONS, now }, { name }, (it) =>
    it.run({ trigger: 'manual' }),
  );
  const [problem] = reports.flatMap(({ problems }) => problems);
  if (problem) throw new Error(problem.message);
  console.log(
    `${time.slice(5, 16).replace('T', ' ')}  ${says.padEnd(34)} ${summary(reports.flatMap(({ loads }) => loads))}`,
  );
}
