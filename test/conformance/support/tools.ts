import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { connect, createServer } from 'node:net';
import path from 'node:path';
import pRetry from 'p-retry';
import { OFFLINE } from '../../support/offline.ts';

export const tool = (name, program = name) => path.resolve('.tools', name, 'bin', program);
export const script = (name) => path.resolve('test/conformance/tools', name);
export const requireTool = createRequire(path.resolve('.tools/npm/package.json'));

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Runs a program to its end, without blocking this process's servers. */
export const run = (program, args, { input = '', env = {}, cwd = undefined } = {}) =>
  new Promise((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      typeof error?.code === 'string'
        ? reject(error)
        : resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });

/** Starts a server, and waits until it listens on `port`. */
export async function startServer(program, args, port, { env = {}, cwd = undefined } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...OFFLINE, PYTHONDONTWRITEBYTECODE: '1', ...env },
  });
  const server = {
    url: `http://127.0.0.1:${port}`,
    output: '',
    stop: (signal = 'SIGKILL') => child.kill(signal),
    exited: new Promise((resolve) => child.once('exit', (...how) => resolve(how))),
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      server.output += chunk;
    });
  }
  await once(child, 'spawn');
  const listening = async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect').finally(() => socket.destroy());
  };
  const retryPolicy = {
    retries: 600,
    factor: 1,
    minTimeout: 200,
    shouldRetry: () => child.exitCode === null,
  };
  await pRetry(listening, retryPolicy).catch(() => {
    server.stop();
    throw new Error(`${program} did not start:\n${server.output}`);
  });
  return server;
}
