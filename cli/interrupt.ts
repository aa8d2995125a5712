import { constants } from 'node:os';
import { trackLeases } from '../runtime/core/lease.ts';
import { errorText } from './text/error.ts';

/** Spares the deployed runtime a wait for the lease to run out. A second signal exits at once. */
export function releaseLeasesOnInterrupt(): void {
  const release = trackLeases();
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, async () => {
      console.error('interrupted; the next run finishes what was begun');
      await release().catch((error: unknown) =>
        console.error(`the lease was not released: ${errorText(error)}`),
      );
      process.exit(128 + constants.signals[signal]);
    });
  }
}
