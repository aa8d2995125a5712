import { tableColumns } from '../../model/kinds/history/columns.ts';
import { keyFor } from '../../model/keys/keys.ts';
import {
  activeTopics,
  eventsPrefix,
  type History,
} from '../../model/kinds/history/settings.ts';
import { Checklist, checkStateObject, ensure, type Finding } from '../core/checklist.ts';
import { sampleMessages } from '../topics/fetching.ts';
import { MAX_AWAITING_FILES } from './consumer.ts';
import type { DatasetTables, HistoryPorts } from './ports.ts';
import { absentPaths, eventConverter } from './rows.ts';
import { historyStateStore } from './state.ts';

/** No deploy changes the key of a table that exists. */
async function warnOfOtherKey(
  checks: Checklist,
  { deployment, location }: History,
  tables: DatasetTables,
  table: string,
): Promise<void> {
  const wanted = keyFor(deployment, location);
  if (!wanted || !tables.keyOf) return;
  const actual = await tables.keyOf(table);
  if (actual === wanted) return;
  checks.warn(
    `key of ${table}`,
    `it has ${actual ?? "Google's own key"}, not ${wanted}`,
    'see "Adding or changing a key" in docs/security.md',
  );
}

export async function historyDoctor(settings: History, ports: HistoryPorts): Promise<Finding[]> {
  const { topics, archive, tables, transfers } = ports;
  const checks = new Checklist();
  await checks.check('state', () => checkStateObject(historyStateStore(settings, ports)));
  await checks.check('archive', async () => {
    const first = await archive.create('doctor/probe', Buffer.alloc(0), { probe: ports.newId() });
    const second = await archive.create('doctor/probe', Buffer.alloc(0), { probe: ports.newId() });
    ensure(
      first.metadata.probe === second.metadata.probe,
      'a file was overwritten',
      'report this: events could be doubled',
    );
    return 'a file can be created, and not overwritten';
  });
  for (const topic of activeTopics(settings)) {
    const { table } = topic;
    await checks.check(`topic ${topic.topic}`, async () => {
      const partitions = await topics.partitions(topic.topic);
      const sample = await sampleMessages(topics, ports.clock, partitions);
      if (!sample) return `${partitions.length} partitions, all empty`;
      const { source, messages } = sample;
      const convert = eventConverter(topic);
      const results = messages.flatMap(({ value, ...where }) =>
        value ? [convert({ ...source, ...where, value })] : [],
      );
      const reasons = results.flatMap((result) => ('reason' in result ? [result.reason] : []));
      ensure(
        reasons.length * 2 <= results.length,
        `${reasons.length} of ${results.length} recent events would be dead letters: ${reasons[0]}`,
        'correct timeField or columns',
      );
      const values = messages.flatMap(({ value }) => value ?? []);
      const absent = absentPaths(topic, values);
      if (absent.length > 0) {
        checks.warn(
          `paths of ${table}`,
          `no recent event has ${absent.join(', ')}`,
          'correct timeField or columns now: a reload does not read events again',
        );
      }
      return `${partitions.length} partitions; ${results.length - reasons.length} of ${results.length} recent events fit the table`;
    });
    await checks.check(`table ${table}`, async () => {
      await warnOfOtherKey(checks, settings, tables, table);
      const actual = await tables.columns(table);
      const wrong = tableColumns(topic).filter(({ name, type }) => actual[name] !== type);
      ensure(
        wrong.length === 0,
        `it lacks ${wrong.map(({ name, type }) => `${name} ${type}`).join(', ')}`,
        "run `cdktf deploy '*'`",
      );
      return `${Object.keys(actual).length} columns`;
    });
    await checks.check(`transfer ${table}`, async () => {
      const { enabled, failure, succeededAt = 0 } = await transfers.status(table);
      const waiting = (await archive.list(eventsPrefix(table))).filter(
        ({ createdAt }) => createdAt >= succeededAt,
      ).length;
      const remedy = 'see "Transfer failed" in docs/runbook.md';
      ensure(!failure, `its last run failed: ${failure?.message}`, remedy);
      ensure(waiting < MAX_AWAITING_FILES, `${waiting} files await it`, remedy);
      return `${enabled ? 'enabled' : 'disabled for a reload'}; ${waiting} files await it`;
    });
  }
  await topics.close();
  return checks.findings;
}
