import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import type { History } from '../../model/kinds/history/settings.ts';
import type { ReplayReport } from '../core/capabilities.ts';
import { FirnError } from '../core/errors.ts';
import { Lease } from '../core/lease.ts';
import { layoutOf } from './columns.ts';
import { MAX_AWAITING_FILES, TRANSFER_BACKLOG_FULL } from './consumer.ts';
import { readContents } from './contents.ts';
import { openContext } from './converter-context.ts';
import { deadLettersIn } from './dead-letters.ts';
import {
  deadLettersFile,
  type EventsFile,
  eventsFileOf,
  linesOf,
  NOTHING_SKIPPED,
  printMetadata,
  replayFile,
} from './files.ts';
import { withMonths } from './month-index.ts';
import { countMonths } from './months.ts';
import type { HistoryPorts } from './ports.ts';
import { type ConverterContext, eventConverter, type Row } from './rows.ts';
import { historyStateStore, recountArchive } from './state.ts';
import { fetchAgain } from './withheld-letters.ts';

/** Replay files are numbered and create-only, so of two concurrent replays only one adds a file. */
async function replayOne(
  ports: HistoryPorts,
  topic: HistoryTopic,
  context: ConverterContext,
  file: EventsFile,
  earlier: readonly EventsFile[],
): Promise<{ written?: EventsFile; reason: string | undefined }> {
  const { archive } = ports;
  const replayed = new Set<unknown>();
  for (const { name } of earlier) {
    for (const line of linesOf(await archive.read(name)))
      replayed.add(JSON.parse(line).kafka_offset);
  }
  const letters = deadLettersIn(await archive.read(deadLettersFile(topic.table, file))).filter(
    ({ offset }) => !replayed.has(offset),
  );
  const withheld = letters.filter((it) => it.isWithheld).map(({ offset }) => offset);
  const events = [
    ...letters.filter((it) => !it.isWithheld),
    ...(await fetchAgain(ports, file, withheld)),
  ];
  const layout = layoutOf(topic, context.schemaColumns?.columns);
  const convert = eventConverter(topic, context);
  const rows: (Row & { offset: number })[] = [];
  let reason: string | undefined;
  for (const event of events) {
    const converted = await convert(event);
    if ('line' in converted) rows.push({ ...converted, offset: event.offset });
    else if ('reason' in converted) reason ??= converted.reason;
  }
  if (rows.length === 0) return { reason };
  const replay = earlier.length + 1;
  const offsets = rows.reduce((sum, { offset }) => sum + BigInt(offset), 0n);
  const metadata = {
    ...file,
    ...NOTHING_SKIPPED,
    replay,
    offsets,
    rows: rows.length,
    months: countMonths(rows.map(({ line }) => line)).printForMetadata(),
    unfit: rows.reduce((sum, { unfit }) => sum + unfit, 0),
    layout,
  };
  const content = Buffer.from(rows.map(({ line }) => line).join(''));
  const name = replayFile(topic.table, file, replay);
  const written = eventsFileOf(await archive.create(name, content, printMetadata(metadata)));
  return { written, reason };
}

/** Archives the dead letters that the config now accepts. Returns all of the table's files. */
async function replayTopic(settings: History, ports: HistoryPorts, topic: HistoryTopic) {
  const contents = await readContents(ports, topic.table);
  const { files } = contents;
  const { succeededAt = 0 } = await ports.transfers.status(topic.table);
  const awaiting = files.filter(({ createdAt }) => createdAt >= succeededAt).length;
  const replays = files.filter((file) => file.replay > 0);
  const added: EventsFile[] = [];
  let reason: string | undefined;
  const context = await openContext(settings, topic, ports);
  for (const file of files.filter(({ deadLetters }) => deadLetters > 0)) {
    const earlier = replays.filter(({ chain, from }) => chain === file.chain && from === file.from);
    if (earlier.reduce((sum, { rows }) => sum + rows, 0) === file.deadLetters) continue;
    if (awaiting + added.length >= MAX_AWAITING_FILES) {
      const remedy = 'replay the rest after the next transfer';
      throw new FirnError('quota', TRANSFER_BACKLOG_FULL.message, remedy);
    }
    const result = await replayOne(ports, topic, context, file, earlier);
    reason ??= result.reason;
    if (result.written) added.push(await withMonths(ports.archive, result.written));
  }
  return { contents: { ...contents, files: [...files, ...added] }, added, reason };
}

export async function replayDeadLetters(settings: History, ports: HistoryPorts) {
  const store = historyStateStore(settings, ports);
  const lease = new Lease(store, ports);
  async function run() {
    const totals: ReplayReport = { replayed: 0, left: 0 };
    for (const topic of settings.topics) {
      // Should this fail halfway, the next run counts the archive's files for itself.
      const previous = store.state.tables[topic.table];
      await lease.update((state) => {
        if (previous) state.tables[topic.table] = { ...previous, needsRecount: true };
      });
      const { contents, added, reason } = await replayTopic(settings, ports, topic);
      const summary = recountArchive(previous, contents, added.length);
      await lease.update((state) => {
        state.tables[topic.table] = summary;
      });
      totals.replayed += added.reduce((sum, { rows }) => sum + rows, 0);
      totals.left += summary.deadLetters;
      if (reason) totals.reason ??= `${topic.table}: ${reason}`;
    }
    return totals;
  }
  await store.read();
  const totals = await lease.hold({ run }).finally(() => ports.topics.close());
  if (totals) return totals;
  const remedy = 'try again in a minute, or run `firn pause` first';
  throw new FirnError('unavailable', 'the consumer is running', remedy);
}
