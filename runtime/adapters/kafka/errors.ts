import { type ErrorKind, FirnError, messageOf } from '../../core/errors.ts';

/** The client nests its causes, and the outer messages say little. */
function causesOf(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const inner = 'errors' in error && Array.isArray(error.errors) ? error.errors : [error.cause];
  return [messageOf(error), ...inner.flatMap(causesOf)];
}

export function kafkaError(what: string, error: unknown): FirnError {
  if (error instanceof FirnError) return error;
  const message = `Kafka, ${what}: ${[...new Set(causesOf(error))].join(' ')}`;
  const errorOf = (kind: ErrorKind, remedy: string) =>
    new FirnError(kind, message, remedy, { cause: error });
  if (/unknown topic/i.test(message))
    return errorOf('not-found', 'create the topic, or correct its name');
  if (/authenticat|authoriz|certificate/i.test(message))
    return errorOf(
      'denied',
      'check the secret, and that its user may read the topic and the group',
    );
  const remedy = 'check kafka.brokers and tls; a private cluster needs google.vpcConnector';
  return errorOf('unavailable', remedy);
}
