import type { KafkaConfig } from '../../../../model/config/kafka.ts';
import type { SchemaRegistryConfig } from '../../../../model/config/schema-registry.ts';
import type { GoogleAccess } from '../../../adapters/google/access.ts';
import { readSecret } from '../../../adapters/google/secrets.ts';
import { accessToken, accountEmail } from '../../../adapters/google/tokens.ts';
import { HttpSchemaRegistry } from '../../../adapters/http/schema-registry.ts';
import { connectionOptions } from '../../../adapters/kafka/credentials.ts';
import { KafkaTopics } from '../../../adapters/kafka/topics.ts';
import { registryLogin } from '../../../adapters/login/registry.ts';
import type { LoginSources } from '../../../adapters/login/tokens.ts';
import type { SchemaRegistry } from '../../../ports/schema-registry.ts';

const loginSources = (access: GoogleAccess): LoginSources => ({
  readSecret: (secret) => readSecret(access, secret),
  googleToken: () => accessToken(access),
  googleEmail: () => accountEmail(access),
  timeoutMs: access.retryPolicy.requestMs,
});

export const cloudTopics = (kafka: KafkaConfig, group: string, access: GoogleAccess) =>
  new KafkaTopics({
    group,
    brokers: kafka.brokers,
    connection: () => connectionOptions(kafka, loginSources(access)),
    retryPolicy: access.retryPolicy,
  });

export const cloudRegistry = (config: SchemaRegistryConfig, access: GoogleAccess): SchemaRegistry =>
  new HttpSchemaRegistry({
    url: config.url,
    login: () => registryLogin(config, loginSources(access)),
    retryPolicy: access.retryPolicy,
  });
