import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import pRetry from 'p-retry';
import { freePort, run, startServer, tool } from './tools.ts';

const NOBODY = ['--reuid=65534', '--regid=65534', '--clear-groups'];
const MAY_READ = [
  '--securebits=+no_setuid_fixup',
  '--inh-caps=+dac_read_search',
  '--ambient-caps=+dac_read_search',
];

/** The options of setpriv. PostgreSQL needs a user other than root, who can read this checkout. */
async function serverUser() {
  if (process.getuid() !== 0) return [];
  const { status } = await run('setpriv', [
    ...NOBODY,
    'test',
    '-r',
    tool('postgresql', 'postgres'),
  ]);
  return status === 0 ? NOBODY : [...NOBODY, ...MAY_READ];
}

async function succeed(program, args, options = {}) {
  const { status, stderr } = await run(program, args, options);
  if (status !== 0) throw new Error(stderr);
}

/** A real PostgreSQL on loopback, whose log can be followed. */
export async function startPostgres() {
  const cwd = mkdtempSync(path.join(tmpdir(), 'firn-postgres-'));
  chmodSync(cwd, 0o777);
  const user = await serverUser();
  const command = (program, options) => [
    ...user,
    tool('postgresql', program),
    ...options.split(' '),
  ];
  const init = '-D data -U postgres --auth=trust --encoding=UTF8 --no-locale --no-sync';
  await succeed('setpriv', command('initdb', init), { cwd });
  const port = await freePort();
  const serve = `-D data -h 127.0.0.1 -p ${port} -F --unix_socket_directories= --wal_level=logical`;
  const server = await startServer('setpriv', command('postgres', serve), port, { cwd });
  const flags = `-X -h 127.0.0.1 -p ${port} -U postgres -v ON_ERROR_STOP=1`.split(' ');
  const sql = (input) => succeed(tool('postgresql', 'psql'), flags, { input });
  await pRetry(() => sql('SELECT 1'), { factor: 1, minTimeout: 200, retries: 100 });
  return {
    port,
    sql,
    async stop() {
      server.stop('SIGQUIT');
      await server.exited;
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
