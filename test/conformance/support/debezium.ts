import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { freePort, startServer } from './tools.ts';

const JSON_CONVERTER = 'org.apache.kafka.connect.json.JsonConverter';

/** The settings that make Connect write both key and value with a converter. */
const converting = (converter, settings) =>
  Object.fromEntries(
    ['key', 'value'].flatMap((part) => [
      [`${part}.converter`, converter],
      ...Object.entries(settings).map(([key, value]) => [`${part}.converter.${key}`, value]),
    ]),
  );

export const asJson = (withSchemas) =>
  converting(JSON_CONVERTER, { 'schemas.enable': withSchemas });

/** Apicurio's converter, set to write Confluent's frame. */
export const asAvro = ({ ownApi }) =>
  converting('io.apicurio.registry.utils.converter.AvroConverter', {
    'apicurio.registry.url': ownApi,
    'apicurio.registry.auto-register': true,
    'apicurio.registry.as-confluent': true,
    'apicurio.registry.use-id': 'contentId',
    'apicurio.registry.headers.enabled': false,
  });

/** Kafka Connect with a Debezium connector for each entry, which writes to NAME.SCHEMA.TABLE. */
export async function startDebezium(kafka, postgres, connectors) {
  const folder = mkdtempSync(path.join(tmpdir(), 'firn-connect-'));
  const port = await freePort();
  function propertiesFile(name, settings) {
    const file = path.join(folder, `${name}.properties`);
    const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}\n`);
    writeFileSync(file, lines.join(''));
    return file;
  }
  const worker = propertiesFile('worker', {
    'bootstrap.servers': kafka.brokers.join(),
    listeners: `http://127.0.0.1:${port}`,
    'rest.advertised.host.name': '127.0.0.1',
    'offset.storage.file.filename': path.join(folder, 'offsets'),
    'plugin.discovery': 'service_load',
    ...asJson(true),
  });
  const files = Object.entries(connectors).map(([name, settings]) =>
    propertiesFile(name, {
      name,
      'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
      'database.hostname': '127.0.0.1',
      'database.port': postgres.port,
      'database.user': 'postgres',
      'database.dbname': 'postgres',
      'plugin.name': 'pgoutput',
      'slot.name': name,
      'publication.name': name,
      'topic.prefix': name,
      ...settings,
    }),
  );
  const java = [
    '-Xmx512m',
    '-XX:TieredStopAtLevel=1',
    '-cp',
    `${path.resolve('.tools/debezium')}/*`,
  ];
  const main = 'org.apache.kafka.connect.cli.ConnectStandalone';
  const server = await startServer('java', [...java, main, worker, ...files], port);
  return {
    /** The traces of the tasks that have failed. */
    async failures() {
      const all = await (await fetch(`${server.url}/connectors?expand=status`)).json();
      const tasks = Object.values(all).flatMap(({ status }) => status?.tasks ?? []);
      return tasks.flatMap(({ trace }) => trace ?? []).join('\n');
    },
    async stop() {
      server.stop();
      await server.exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
