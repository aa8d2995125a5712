import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Admin, Consumer, Producer } from '@platformatic/kafka';
import pRetry from 'p-retry';
import { freePort, run, startServer } from './tools.ts';

export const SASL_USER = { username: 'firn', password: 'only-for-tests' };
export const KAFKA_JARS = `${path.resolve('.tools/kafka')}/*`;

/**
 * A real broker on loopback, with a plain listener and one for SASL over TLS. `listeners` gives
 * further ones by name and protocol, and `settings` further lines of its properties.
 */
export async function startKafka({
  classPath = KAFKA_JARS,
  javaOptions = [],
  formatOptions = [],
  listeners = {},
  settings = '',
} = {}) {
  const java = ['-Xmx512m', '-XX:TieredStopAtLevel=1', ...javaOptions, '-cp', classPath];
  const folder = mkdtempSync(path.join(tmpdir(), 'firn-kafka-'));
  const [port, securePort, controllerPort] = await Promise.all([1, 2, 3].map(freePort));
  const further = await Promise.all(
    Object.entries(listeners).map(async ([name, protocol]) => ({
      name,
      protocol,
      port: await freePort(),
    })),
  );
  const each = (text) => further.map((listener) => `,${text(listener)}`).join('');
  const store = `-keystore ${folder}/keys.p12 -storepass secret -alias broker`;
  await run(
    'keytool',
    `-genkeypair ${store} -keyalg RSA -dname CN=localhost -ext SAN=dns:localhost`.split(' '),
  );
  const { stdout: ca } = await run('keytool', `-exportcert -rfc ${store}`.split(' '));
  const properties = path.join(folder, 'server.properties');
  writeFileSync(
    properties,
    `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:${controllerPort}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:${port},SASL_SSL://127.0.0.1:${securePort},CONTROLLER://127.0.0.1:${controllerPort}${each((it) => `${it.name}://127.0.0.1:${it.port}`)}
advertised.listeners=PLAINTEXT://127.0.0.1:${port},SASL_SSL://localhost:${securePort}${each((it) => `${it.name}://localhost:${it.port}`)}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL${each((it) => `${it.name}:${it.protocol}`)}
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_${SASL_USER.username}="${SASL_USER.password}";
ssl.keystore.location=${folder}/keys.p12
ssl.keystore.password=secret
log.dirs=${folder}/data
auto.create.topics.enable=false
broker.session.timeout.ms=3000
broker.heartbeat.interval.ms=500
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
${settings}
`,
  );
  const formatted = await run('java', [
    ...java,
    'kafka.tools.StorageTool',
    'format',
    '-t',
    'ZmlybmZpcm5maXJuZmlybg',
    '-c',
    properties,
    ...formatOptions,
  ]);
  if (formatted.status !== 0) throw new Error(formatted.stdout + formatted.stderr);

  const options = { clientId: 'test', bootstrapBrokers: [`127.0.0.1:${port}`] };
  const using = async (client, work) => work(client).finally(() => client.close().catch(() => {}));
  // A producer that finds one partition without its leader sends to all again, and so doubles.
  const untilLed = (topics) =>
    pRetry(
      () =>
        using(new Consumer({ ...options, groupId: 'test', retries: 0 }), (consumer) =>
          consumer.listOffsets({ topics }),
        ),
      { factor: 1, retries: 300, minTimeout: 100 },
    );
  let server;
  const kafka = {
    ca,
    brokers: options.bootstrapBrokers,
    secureBrokers: [`localhost:${securePort}`],
    brokersOf: Object.fromEntries(further.map((it) => [it.name, [`localhost:${it.port}`]])),
    admin: (work) => using(new Admin(options), work),
    producer: (work, settings = {}) =>
      using(new Producer({ ...options, retries: 20, retryDelay: 300, ...settings }), work),
    async createTopic(topic, partitions = 1, configs = []) {
      await pRetry(
        () =>
          kafka.admin((admin) =>
            admin.createTopics({ topics: [topic], partitions, replicas: 1, configs }),
          ),
        { factor: 1 },
      );
      await untilLed([topic]);
    },
    /** Firn's client id is its group. */
    limitReading: (clientId, bytesASecond) =>
      kafka.admin((admin) =>
        admin.alterClientQuotas({
          entries: [
            {
              entities: [{ entityType: 'client-id', entityName: clientId }],
              ops: [{ key: 'consumer_byte_rate', value: bytesASecond, remove: false }],
            },
          ],
        }),
      ),
    async start() {
      server = await startServer('java', [...java, 'kafka.Kafka', properties], port);
      const topics = await pRetry(() => kafka.admin((admin) => admin.listTopics()), {
        factor: 1,
        retries: 30,
      });
      if (topics.length > 0) await untilLed(topics);
    },
    kill: () => server.stop(),
    stop() {
      server.stop();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  await kafka.start().catch((error) => {
    if (server) kafka.stop();
    throw new Error(`the broker did not start:\n${server?.output ?? ''}`, { cause: error });
  });
  return kafka;
}
