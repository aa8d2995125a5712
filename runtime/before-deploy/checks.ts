import type { Check, Checklist } from '../core/checklist.ts';
import { FirnError, isKind } from '../core/errors.ts';

/** Replaces an adapter's remedy, which assumes a deployment that does not exist yet. */
export const withRemedy =
  (remedy: string) =>
  (error: unknown): never => {
    if (!isKind(error, 'denied', 'not-found')) throw error;
    throw new FirnError('refused', error.message, remedy, { cause: error });
  };

/** Checks what a deployer need not be allowed to see. A denial proves nothing, so it only warns. */
export async function checkIfAllowed(
  checks: Checklist,
  check: string,
  remedy: string,
  run: Check,
): Promise<void> {
  const result = run();
  const error = await result.then(
    () => undefined,
    (error: unknown) => error,
  );
  if (isKind(error, 'denied')) checks.warn(check, `not checked: ${error.message}`, remedy);
  else await checks.check(check, () => result);
}
