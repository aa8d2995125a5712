import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { FirnError } from '../core/errors.ts';
import { MAX_AWAITING_FILES, TRANSFER_BACKLOG_FULL } from './consumer.ts';
import {
  deadLettersFile,
  deadLettersIn,
  type EventsFile,
  eventsFileOf,
  linesOf,
  printMetadata,
  replayFile,
} from './files.ts';
import type { HistoryPorts } from './ports.ts';
import { eventConverter } from './rows.ts';
import { listEventFiles } from './state.ts';

/** Replays are numbered and create-only, so of two at once only one adds a file. */
async function replayOne(
  { archive }: HistoryPorts,
  topic: HistoryTopic,
  file: EventsFile,
  earlier: readonly EventsFile[],
) {
  const replayed = new Set<unknown>();
  for (const { name } of earlier) {
    for (const line of linesOf(await archive.read(name)))
      replayed.add(JSON.parse(line).kafka_offset);
  }
  const convert = eventConverter(topic);
  const rows = deadLettersIn(await archive.read(deadLettersFile(topic.table, file)))
    .filter(({ offset }) => !replayed.has(offset))
    .flatMap((event) => {
      const converted = convert(event);
      return 'line' in converted ? [{ ...converted, offset: event.offset }] : [];
    });
  if (rows.length === 0) return undefined;
  const replay = earlier.length + 1;
  const offsets = rows.reduce((sum, { offset }) => sum + BigInt(offset), 0n);
  const facts = {
    ...file,
    replay,
    offsets,
    rows: rows.length,
    deadLetters: 0,
    tombstones: 0,
    lost: 0,
  };
  const content = Buffer.from(rows.map(({ line }) => line).join(''));
  return eventsFileOf(
    await archive.create(replayFile(topic.table, file, replay), content, printMetadata(facts)),
  );
}

/** Archives the dead letters that the config now accepts. Returns all of the table's files. */
export async function replayDeadLetters(ports: HistoryPorts, topic: HistoryTopic) {
  const files = await listEventFiles(ports.archive, topic.table);
  const { succeededAt = 0 } = await ports.transfers.status(topic.table);
  const awaiting = files.filter(({ createdAt }) => createdAt >= succeededAt).length;
  const replays = files.filter((file) => file.replay > 0);
  const added: EventsFile[] = [];
  for (const file of files.filter(({ deadLetters }) => deadLetters > 0)) {
    const earlier = replays.filter(({ chain, from }) => chain === file.chain && from === file.from);
    if (earlier.reduce((sum, { rows }) => sum + rows, 0) === file.deadLetters) continue;
    if (awaiting + added.length >= MAX_AWAITING_FILES)
      throw new FirnError(
        'quota',
        TRANSFER_BACKLOG_FULL.message,
        'replay the rest after the next transfer',
      );
    const written = await replayOne(ports, topic, file, earlier);
    if (written) added.push(written);
  }
  return {
    files: [...files, ...added],
    added: added.length,
    replayed: added.reduce((sum, { rows }) => sum + rows, 0),
  };
}
