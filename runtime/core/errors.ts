export type ErrorKind =
  /** The service cannot be reached or logged in to, so nothing else would work either. */
  | 'unavailable'
  /** A job failed for a reason of the service's own; a new job may well succeed. */
  | 'transient'
  | 'denied'
  | 'not-found'
  /** The service understood the request and will never do it. */
  | 'refused'
  | 'quota'
  | 'bad-data';

/** An error that an adapter has classified, so that pipelines need not know any SDK. */
export class FirnError extends Error {
  override readonly name = 'FirnError';
  readonly kind: ErrorKind;
  readonly remedy: string;

  constructor(kind: ErrorKind, message: string, remedy: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
    this.remedy = remedy;
  }
}

export const isKind = (error: unknown, ...kinds: ErrorKind[]): error is FirnError =>
  error instanceof FirnError && kinds.includes(error.kind);

/** Never empty, though Node gives an AggregateError no message, and some libraries omit one too. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error) || 'an error with no message';
  if (error.message) return error.message;
  const inner: unknown[] =
    error instanceof AggregateError ? error.errors : [error.cause ?? []].flat();
  return (
    inner.map(messageOf).join('; ') ||
    ('code' in error ? `${error.name} ${error.code}` : error.name)
  );
}

/** A symbol, so that the error reaches a log adapter and never any JSON. */
export const ERROR = Symbol('error');

/** What went wrong, and what the user can do about it. */
export interface Fault {
  readonly message: string;
  readonly remedy: string;
  readonly [ERROR]?: unknown;
}

const MAX_MESSAGE_CHARACTERS = 1000;
const MAX_CAUSES = 5;

const shortMessageOf = (error: unknown): string =>
  messageOf(error).slice(0, MAX_MESSAGE_CHARACTERS);

export const faultOf = (error: unknown): Fault => ({
  message: shortMessageOf(error),
  remedy:
    error instanceof FirnError ? error.remedy : 'Firn tries again; report this if it keeps failing',
  [ERROR]: error,
});

/** The messages and frames of an error and its causes. Its other properties may hold credentials. */
export function stackOf(error: unknown, causesLeft = MAX_CAUSES): string {
  if (!(error instanceof Error)) return shortMessageOf(error);
  const frames = error.stack?.match(/^ +at .*$/gm) ?? [];
  const cause =
    error.cause !== undefined && causesLeft > 0
      ? [`Caused by ${stackOf(error.cause, causesLeft - 1)}`]
      : [];
  return [`${error.name}: ${shortMessageOf(error)}`, ...frames, ...cause].join('\n');
}
