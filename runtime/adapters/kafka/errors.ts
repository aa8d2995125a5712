import { type ErrorKind, FirnError, messageOf } from '../../core/errors.ts';

/** The client nests its causes, and the outer messages say little. */
function causesOf(error: unknown): Error[] {
  if (!(error instanceof Error)) return [];
  const inner = 'errors' in error && Array.isArray(error.errors) ? error.errors : [error.cause];
  return [error, ...inner.flatMap(causesOf)];
}

/** The first that matches the message decides. */
const FAULTS: readonly [RegExp, ErrorKind, remedy: string][] = [
  [/unknown topic/i, 'not-found', 'create the topic, or correct its name'],
  [
    /does not support the requested SASL mechanism/,
    'denied',
    'set kafka.sasl to a mechanism that this port of the broker offers',
  ],
  [
    /not valid given the current SASL state/,
    'denied',
    'this port takes no SASL; remove kafka.sasl, or use another port in kafka.brokers',
  ],
  [
    /authenticat|authoriz|certificate/i,
    'denied',
    'check the secret, and that its user may read the topic and the group',
  ],
];
/** A broker that misses a login or a certificate just hangs up. */
const UNREACHABLE =
  'check kafka.brokers, tls and sasl, and whether the broker wants a client certificate; a private cluster needs google.vpcConnector';

export function kafkaError(what: string, error: unknown): FirnError {
  if (error instanceof FirnError) return error;
  const causes = causesOf(error);
  const errorOf = (kind: ErrorKind, why: string, remedy: string) =>
    new FirnError(kind, `Kafka, ${what}: ${why}`, remedy, { cause: error });
  // A login that failed inside the client has been classified already.
  const known = causes.find((cause) => cause instanceof FirnError);
  if (known) return errorOf(known.kind, known.message, known.remedy);
  const why = [...new Set(causes.map(messageOf))].join(' ');
  const [, kind, remedy] = FAULTS.find(([pattern]) => pattern.test(why)) ?? [];
  return errorOf(kind ?? 'unavailable', why, remedy ?? UNREACHABLE);
}
