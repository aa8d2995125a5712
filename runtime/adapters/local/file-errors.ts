import { FirnError, messageOf } from '../../core/errors.ts';

const DISK_FULL = /ENOSPC|EDQUOT|No space left on device|Disk quota exceeded|not enough space/i;

/** An AggregateError, which a failed write and its failed clean-up give, has no text of its own. */
const messagesOf = (error: unknown): string[] =>
  error instanceof AggregateError ? error.errors.flatMap(messagesOf) : [messageOf(error)];

/** Names a full disk, whether Node or DuckDB met it. Any other error is returned as it is. */
export function explainFullDisk(error: unknown, place: string): unknown {
  if (error instanceof FirnError || !messagesOf(error).some((it) => DISK_FULL.test(it))) {
    return error;
  }
  return new FirnError(
    'unavailable',
    `cannot write ${place}: the disk is full`,
    'free some space, or move the local folder to a larger disk, and run again',
    { cause: error },
  );
}

/** Runs work that writes to `place`, and explains a full disk if it fails. */
export async function writingTo<T>(place: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw explainFullDisk(error, place);
  }
}

export const isLocked = (error: unknown): boolean =>
  /lock on file|being used by another/i.test(messageOf(error));

function openingRemedy(error: unknown): string {
  const message = messageOf(error);
  if (isLocked(error)) return 'let the other process finish, or close it';
  if (/Read-only file system|Permission denied|EROFS|EACCES|EPERM/i.test(message)) {
    return 'let this user write to the file and its folder, or work on a copy of the folder';
  }
  if (/version number|newer version/i.test(message)) {
    return 'upgrade Firn to the release that wrote it';
  }
  if (/not a valid DuckDB database|Corrupt|Could not read (all|enough) bytes/i.test(message)) {
    return 'the file is damaged: restore it, or move it away to load everything again';
  }
  return 'keep the file, fix the cause that is named, and run again';
}

/** The remedy advises discarding the file only if DuckDB finds it damaged. */
export function openError(file: string, error: unknown): FirnError {
  const explained = explainFullDisk(error, file);
  if (explained instanceof FirnError) return explained;
  const message = `cannot open ${file}: ${messageOf(error)}`;
  return new FirnError('unavailable', message, openingRemedy(error), { cause: error });
}
