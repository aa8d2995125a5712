import { UsageError } from '../../model/errors.ts';
import { FirnError, messageOf, stackOf } from '../../runtime/core/errors.ts';

/** An expected error is shown with its remedy, and any other with its stack. */
export function errorText(error: unknown): string {
  if (error instanceof FirnError) return `${messageOf(error)}\n  ${error.remedy}`;
  return error instanceof UsageError ? messageOf(error) : stackOf(error);
}
