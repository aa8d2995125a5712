import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { run } from '../test/conformance/support/tools.ts';
import { OFFLINE } from '../test/support/offline.ts';

export const CLI = path.resolve('dist/cli/main.js');
const REPEATS = 3;
export const rounded = (value, digits = 2) => Number(value.toFixed(digits));

export async function inFolder(work) {
  const folder = mkdtempSync(path.join(tmpdir(), 'firn-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Alternates the candidates, so that noise affects all alike. Returns each one's median run. */
export async function sideBySide(contenders, repeats = REPEATS) {
  const runs = Object.keys(contenders).map(() => []);
  for (let turn = 0; turn < repeats; turn++) {
    for (const [at, measure] of Object.values(contenders).entries()) runs[at].push(await measure());
  }
  const median = (all) => all.toSorted((a, b) => a.seconds - b.seconds)[repeats >> 1];
  return Object.fromEntries(Object.keys(contenders).map((name, at) => [name, median(runs[at])]));
}

/** Makes a Node process end its stderr with its peak memory, in KB. */
const PEAK =
  'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

/** Times a whole process. Its peak memory is known if it prints that last on stderr. */
export async function timed(program, args, { cwd = undefined, env = {} } = {}) {
  const began = performance.now();
  const { status, stdout, stderr } = await run(program, args, {
    cwd,
    env: { ...OFFLINE, CI: '', ...env },
  });
  const seconds = (performance.now() - began) / 1000;
  if (status !== 0) throw new Error(`${args.join(' ')}: ${stdout}${stderr}`);
  return { seconds, stdout, megabytes: Math.round(stderr.trim().split('\n').at(-1) / 1024) };
}

export const CAN_PIN = process.platform === 'linux';
const firstCore = () =>
  /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];

export function timedNode(args, { onOneCore = false, ...options } = {}) {
  const nodeArgs = ['--import', PEAK, ...args];
  return onOneCore
    ? timed('taskset', ['--cpu-list', firstCore(), process.execPath, ...nodeArgs], options)
    : timed(process.execPath, nodeArgs, options);
}

/** Runs a script that times itself and prints JSON. */
export async function selfTimed(args, env = {}, { onOneCore = false } = {}) {
  const { stdout, megabytes } = await timedNode(args, { env, onOneCore });
  return { ...JSON.parse(stdout), megabytes };
}

export const verdict = (isMet) => (isMet ? 'met' : 'MISSED');

export const target = (measure, found, limit) => ({
  measure,
  found: rounded(found),
  'at most': limit,
  target: verdict(found <= limit),
});
