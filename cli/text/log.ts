import { LOG_LINES } from '../../model/log-lines.ts';
import { ERROR, FirnError, stackOf } from '../../runtime/core/errors.ts';
import type { Log } from '../../runtime/core/log.ts';
import { printable } from './output.ts';

/** A run's report has these already. */
const REPORTED: readonly string[] = [
  LOG_LINES.sliceFailed,
  LOG_LINES.held,
  LOG_LINES.failed,
  LOG_LINES.transferFailed,
];

/** Writes warnings and errors to stderr. */
export function terminalLog(pipeline: string): Log {
  const write: Log['warn'] = (fields, line) => {
    const error = fields[ERROR];
    // One that no adapter has classified may be a defect, and a report of it needs the stack.
    if (error !== undefined && !(error instanceof FirnError))
      console.error(printable(stackOf(error)));
    if (REPORTED.includes(line)) return;
    console.error(printable(`${pipeline}: ${line} ${JSON.stringify(fields)}`));
  };
  return { info: () => undefined, warn: write, error: write };
}
