#!/usr/bin/env node
import { CommanderError } from 'commander';
import { UsageError } from '../model/errors.ts';
import type { ExitStatus } from './options.ts';
import { program } from './program.ts';
import { errorText } from './text/error.ts';

function report(error: unknown): ExitStatus {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  console.error(errorText(error));
  return error instanceof UsageError ? 2 : 1;
}

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? 0 : 1),
);
await program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});
// An SDK may still be retrying a request that timed out, and would keep the process alive.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
