import { z } from 'zod';
import * as value from './values.ts';

export const kafkaTopic = value.matching(
  /^(?!\.{1,2}$)[\w.-]{1,249}$/,
  'is not a Kafka topic; use letters, digits, dots, dashes and underscores',
);

export const kafkaSchema = z.strictObject({
  brokers: z
    .array(value.matching(/^[\w.-]+:\d{1,5}$/, 'is not a broker; write host:port'))
    .min(1, 'is empty; list a broker'),
  tls: value.flag.optional().describe('Default: true if there is a secret.'),
  sasl: z.enum(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512']).optional(),
  secret: value.secretId
    .optional()
    .describe('A JSON secret with username and password, and ca, cert and key as PEM.'),
  group: value
    .matching(/^[\w.-]{1,249}$/, 'is not a group id; use letters, digits, dots and dashes')
    .optional()
    .describe('Default: firn-<deployment>-<name>.'),
});
export type KafkaConfig = z.output<typeof kafkaSchema>;
