import { z } from 'zod';
import { extensionValue, isLoopback, oauthSchema } from './login.ts';
import type { ConfigProblem } from './problems.ts';
import * as value from './values.ts';

export const kafkaTopic = value.matching(
  /^(?!\.{1,2}$)[\w.-]{1,249}$/,
  'is not a Kafka topic; use letters, digits, dots, dashes and underscores',
);

const extensions = z
  .record(z.string(), extensionValue)
  .refine(
    (given) => Object.keys(given).every((name) => /^(?!auth$)[A-Za-z]+$/.test(name)),
    'has a name that SASL does not allow; use letters alone, and not auth',
  )
  .describe("SASL extensions, such as Confluent Cloud's logicalCluster and identityPoolId.");

export const kafkaSchema = z.strictObject({
  brokers: z
    .array(value.matching(/^[\w.-]+:\d{1,5}$/, 'is not a broker; write host:port'))
    .min(1, 'is empty; list a broker'),
  tls: value.flag.optional().describe('Default: true if there is a secret or oauth.'),
  sasl: z.enum(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER']).optional(),
  oauth: oauthSchema(extensions).optional(),
  secret: value.secretId
    .optional()
    .describe(
      'A JSON secret with username and password, or clientId and clientSecret; and ca, cert and key as PEM.',
    ),
  group: value
    .matching(/^[\w.-]{1,249}$/, 'is not a group id; use letters, digits, dots and dashes')
    .optional()
    .describe('Default: firn-<deployment>-<name>.'),
});
export type KafkaConfig = z.output<typeof kafkaSchema>;

export const hostOf = (broker: string): string => broker.replace(/:\d+$/, '');

/** The keys of a login as they were written, so that its problems are reported beside the schema's. */
export const rawLoginSchema = z
  .object({
    brokers: z.array(z.string()).catch([]),
    tls: z.unknown(),
    sasl: z.unknown(),
    oauth: z.unknown(),
    secret: z.unknown(),
  })
  .partial();

export function* loginProblems(login: z.output<typeof rawLoginSchema>): Generator<ConfigProblem> {
  const { brokers = [], tls, sasl, oauth, secret } = login;
  if (sasl !== 'OAUTHBEARER') {
    if (oauth !== undefined) {
      yield { path: ['oauth'], message: 'needs sasl: OAUTHBEARER; set that, or remove the line' };
    } else if (sasl !== undefined && secret === undefined) {
      const message = 'is missing; name the secret that holds the username and password';
      yield { path: ['secret'], message };
    }
    return;
  }
  if (oauth === undefined) {
    const message = "is missing; write google, or the identity provider's { tokenUrl: … }";
    yield { path: ['oauth'], message };
  } else if (typeof oauth === 'object' && secret === undefined) {
    const message = 'is missing; name the secret that holds clientId and clientSecret';
    yield { path: ['secret'], message };
  }
  if (oauth === 'google' && tls === false && !brokers.map(hostOf).every(isLoopback)) {
    const message = "would send the runtime's Google token unencrypted; remove the line";
    yield { path: ['tls'], message };
  }
}
