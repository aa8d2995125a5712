import type { KafkaConfig } from '../../model/config/kafka.ts';
import type { GoogleAccess } from '../google/access.ts';
import { readSecret } from '../google/secrets.ts';
import { connectionOptions } from '../kafka/credentials.ts';
import { KafkaTopics } from '../kafka/topics.ts';

export const cloudTopics = (kafka: KafkaConfig, group: string, access: GoogleAccess) =>
  new KafkaTopics({
    group,
    brokers: kafka.brokers,
    connection: () => connectionOptions(kafka, (secret) => readSecret(access, secret)),
    patience: access.patience,
  });
