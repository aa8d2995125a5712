import type { KafkaConfig } from '../../../../model/config/kafka.ts';
import type { SchemaRegistryConfig } from '../../../../model/config/schema-registry.ts';
import type { GoogleAccess } from '../../../adapters/google/access.ts';
import { readSecret } from '../../../adapters/google/secrets.ts';
import { accessToken } from '../../../adapters/google/tokens.ts';
import { HttpSchemaRegistry } from '../../../adapters/http/schema-registry.ts';
import { connectionOptions } from '../../../adapters/kafka/credentials.ts';
import { KafkaTopics } from '../../../adapters/kafka/topics.ts';
import { registryLogin } from '../../../adapters/login/registry.ts';
import type { SchemaRegistry } from '../../../ports/schema-registry.ts';

export const cloudTopics = (kafka: KafkaConfig, group: string, access: GoogleAccess) =>
  new KafkaTopics({
    group,
    brokers: kafka.brokers,
    connection: () => connectionOptions(kafka, (secret) => readSecret(access, secret)),
    retryPolicy: access.retryPolicy,
  });

export const cloudRegistry = (config: SchemaRegistryConfig, access: GoogleAccess): SchemaRegistry =>
  new HttpSchemaRegistry({
    url: config.url,
    login: () =>
      registryLogin(config, {
        readSecret: (secret) => readSecret(access, secret),
        googleToken: () => accessToken(access),
        timeoutMs: access.retryPolicy.requestMs,
      }),
    retryPolicy: access.retryPolicy,
  });
