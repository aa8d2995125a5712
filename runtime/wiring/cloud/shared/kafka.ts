import type { KafkaConfig } from '../../../../model/config/kafka.ts';
import type { GoogleAccess } from '../../../adapters/google/access.ts';
import { readSecret } from '../../../adapters/google/secrets.ts';
import { connectionOptions } from '../../../adapters/kafka/credentials.ts';
import { KafkaTopics } from '../../../adapters/kafka/topics.ts';

export const cloudTopics = (kafka: KafkaConfig, group: string, access: GoogleAccess) =>
  new KafkaTopics({
    group,
    brokers: kafka.brokers,
    connection: () => connectionOptions(kafka, (secret) => readSecret(access, secret)),
    retryPolicy: access.retryPolicy,
  });
