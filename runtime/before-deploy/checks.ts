import type { Config } from '../../model/config/schema.ts';
import type { GoogleAccess } from '../adapters/google/access.ts';
import type { Checklist } from '../core/checklist.ts';
import { FirnError, isKind } from '../core/errors.ts';

/** What the checks of Google Cloud share. `access` is the deployer's own. */
export interface GoogleContext {
  readonly checks: Checklist;
  readonly access: GoogleAccess;
  readonly config: Config;
}

/** Replaces an adapter's remedy, which assumes a deployment that does not exist yet. */
export const withRemedy =
  (remedy: string) =>
  (error: unknown): never => {
    if (!isKind(error, 'denied', 'not-found')) throw error;
    throw new FirnError('refused', error.message, remedy, { cause: error });
  };
