import { eventsPrefix, keptPrefix } from '../../model/kinds/history/settings.ts';
import type { Archive } from '../ports/archive.ts';
import { type EventsFile, eventsFileOf, linesOf, NOTHING_SKIPPED, printMetadata } from './files.ts';
import { monthOfLine, monthsFrom } from './months.ts';

// An old file may hold an event that is dated far ahead, which the table must keep. Such rows are
// copied to where a reload finds them and the transfer does not, so that the file itself can go.

export const keptFile = (table: string, { name }: EventsFile, month: string): string =>
  `${keptPrefix(table)}${month}_${name.slice(eventsPrefix(table).length)}`;

/** Each has the creation time of the file that it was copied from. */
export const listKeptFiles = async (archive: Archive, table: string): Promise<EventsFile[]> =>
  (await archive.list(keptPrefix(table))).map((file) =>
    eventsFileOf({ ...file, createdAt: Number(file.metadata.archivedAt) }),
  );

/** Copies the file's rows of the month `first` and later, into one file a month. */
export async function keepRows(
  archive: Archive,
  table: string,
  file: EventsFile,
  first: string,
): Promise<void> {
  const lines = linesOf(await archive.read(file.name));
  for (const { month, rows, offsets } of monthsFrom(file, first)) {
    const content = `${lines.filter((line) => monthOfLine(line) === month).join('\n')}\n`;
    const months = `${month}:${rows}:${offsets}`;
    const counts = { rows, offsets, months, ...NOTHING_SKIPPED };
    const metadata = { ...printMetadata({ ...file, ...counts }), archivedAt: `${file.createdAt}` };
    await archive.create(keptFile(table, file, month), Buffer.from(content), metadata);
  }
}

export function rowsByMonth(files: readonly EventsFile[], first: string): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { month, rows } of files.flatMap((file) => monthsFrom(file, first)))
    counts[month] = (counts[month] ?? 0) + rows;
  return counts;
}
