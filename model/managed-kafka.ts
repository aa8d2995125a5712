import { hostOf } from './config/kafka.ts';
import { isLoopback } from './config/login.ts';
import type { PipelineSettings } from './kinds/kind.ts';

// Keyless logins to Google's Managed Service for Apache Kafka.

export const CLIENT_ROLE = 'roles/managedkafka.client';
export const REGISTRY_ROLE = 'roles/managedkafka.schemaRegistryViewer';

const keylessHosts = ({ kafka }: PipelineSettings): string[] =>
  kafka?.oauth === 'google' ? kafka.brokers.map((broker) => hostOf(broker).toLowerCase()) : [];

/** Only where an address names the deployment's own project. Another's owner grants them there. */
export function managedKafkaRoles(settings: PipelineSettings): string[] {
  const { deployment, retired, schemaRegistry } = settings;
  if (retired) return [];
  const { project } = deployment.google;
  const ownCluster = keylessHosts(settings).some((host) =>
    host.endsWith(`.managedkafka.${project}.cloud.goog`),
  );
  const ownRegistry =
    schemaRegistry?.oauth === 'google' && schemaRegistry.url.includes(`/projects/${project}/`);
  return [...(ownCluster ? [CLIENT_ROLE] : []), ...(ownRegistry ? [REGISTRY_ROLE] : [])];
}

/** No refusal, since a company may reach its cluster by a name of its own. */
export const foreignBrokerWarnings = (name: string, settings: PipelineSettings): string[] =>
  keylessHosts(settings)
    .filter((host) => !/\.managedkafka\..+\.goog$/.test(host) && !isLoopback(host))
    .map(
      (host) =>
        `${name} sends the runtime's Google token to ${host}, which is no address of Google's managed Kafka; for another service, set kafka.oauth.tokenUrl`,
    );
