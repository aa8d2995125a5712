import pLimit from 'p-limit';
import type { HistoryTopic } from '../../../model/kinds/history/config.ts';
import { BACKFILL_FOLDER, type History } from '../../../model/kinds/history/settings.ts';
import type { UnfitValues } from '../../core/capabilities.ts';
import { digestOf } from '../../core/digest.ts';
import { FirnError } from '../../core/errors.ts';
import type { ArchivedFile } from '../../ports/archive.ts';
import { layoutOf } from '../columns.ts';
import { openContext } from '../converter-context.ts';
import { ARCHIVE_FORMAT, type EventsFile, linesOf } from '../files.ts';
import { LineBuffer } from '../lines.ts';
import type { HistoryArchive, HistoryPorts } from '../ports.ts';
import type { ConverterContext } from '../rows.ts';
import { rowDeriver } from './rows.ts';

// A reload loads a file from the archive as it is, if it was made with today's columns and field
// lists. Of any other it loads a copy. The copies' names say what is done, so the work can resume.

const FOLDER = `${BACKFILL_FOLDER}/`;
/** Small files are copied side by side, and a large one alone, which bounds memory. */
const FILES_AT_ONCE = 16;
const BYTES_AT_ONCE = 32 * 1024 ** 2;
/** An object's metadata holds 8 KiB. */
const NAMED_COLUMNS = 20;

const prefixOf = (table: string): string => `${FOLDER}${table}.`;

function* groupsOf(files: readonly EventsFile[]): Generator<EventsFile[]> {
  let group: EventsFile[] = [];
  let bytes = 0;
  for (const file of files) {
    bytes += file.bytes ?? 0;
    if (group.length === FILES_AT_ONCE || (group.length > 0 && bytes > BYTES_AT_ONCE)) {
      yield group;
      [group, bytes] = [[], file.bytes ?? 0];
    }
    group.push(file);
  }
  if (group.length > 0) yield group;
}

export class Backfill {
  /** The layout that the table's rows are to have. */
  readonly layout: string | undefined;
  readonly #table: string;
  readonly #archive: HistoryArchive;
  readonly #derive: ReturnType<typeof rowDeriver>;
  readonly #copies = new Map<string, ArchivedFile>();

  private constructor(topic: HistoryTopic, archive: HistoryArchive, context: ConverterContext) {
    this.layout = layoutOf(topic, context.schemaColumns?.columns);
    this.#table = topic.table;
    this.#archive = archive;
    this.#derive = rowDeriver(topic, context);
  }

  static async open(settings: History, topic: HistoryTopic, ports: HistoryPorts) {
    return new Backfill(topic, ports.archive, await openContext(settings, topic, ports));
  }

  /** The file to load in its place. A file that was lost may be made again with other events. */
  nameOf({ name, createdAt, layout }: EventsFile): string {
    if (layout === this.layout) return name;
    return `${prefixOf(this.#table)}${digestOf([this.layout, name, createdAt])}.jsonl`;
  }

  /** Makes the copies that are missing. False if `mayGoOn` stopped it before the end. */
  async prepare(files: readonly EventsFile[], mayGoOn: () => Promise<boolean>): Promise<boolean> {
    const outdated = files.filter(({ layout }) => layout !== this.layout);
    if (outdated.length === 0) return true;
    for (const copy of await this.#archive.list(FOLDER)) this.#copies.set(copy.name, copy);
    const missing = outdated.filter((file) => !this.#copies.has(this.nameOf(file)));
    for (const [at, group] of [...groupsOf(missing)].entries()) {
      if (at > 0 && !(await mayGoOn())) return false;
      await Promise.all(group.map((file) => this.#copy(file)));
    }
    return true;
  }

  async #copy(file: EventsFile): Promise<void> {
    const columns = new Set<string>();
    let unfit = 0;
    const lines = new LineBuffer();
    for (const [at, line] of linesOf(await this.#archive.read(file.name)).entries()) {
      try {
        const derived = this.#derive(line);
        unfit += derived.unfit.length;
        for (const name of derived.unfit) columns.add(name);
        lines.add(derived.line);
      } catch (cause) {
        if (!(cause instanceof SyntaxError)) throw cause;
        const message = `line ${at + 1} of ${file.name} is not a row, so ${this.#table} is left as it was`;
        throw new FirnError('bad-data', message, 'restore the file, or cancel the reload');
      }
    }
    const named = [...columns].slice(0, NAMED_COLUMNS).join(' ');
    const metadata = { format: ARCHIVE_FORMAT, unfit: `${unfit}`, columns: named };
    const copy = await this.#archive.create(this.nameOf(file), lines.take(), metadata);
    this.#copies.set(copy.name, copy);
  }

  /** What became null in these files, once they are prepared. */
  unfitIn(files: readonly EventsFile[]): UnfitValues | undefined {
    let values = 0;
    const columns = new Set<string>();
    for (const file of files) {
      const metadata = this.#copies.get(this.nameOf(file))?.metadata;
      values += metadata ? Number(metadata.unfit) : file.unfit;
      for (const name of metadata?.columns?.match(/\w+/g) ?? []) columns.add(name);
    }
    return values > 0 ? { table: this.#table, values, columns: [...columns].sort() } : undefined;
  }
}

/** Deletes the copies, but for those of a table that is being reloaded. False if stopped early. */
export async function deleteCopies(
  archive: HistoryArchive,
  reloading: string | undefined,
  mayGoOn: () => Promise<boolean>,
): Promise<boolean> {
  const names = (await archive.list(FOLDER))
    .map(({ name }) => name)
    .filter((name) => reloading === undefined || !name.startsWith(prefixOf(reloading)));
  while (names.length > 0) {
    if (!(await mayGoOn())) return false;
    await pLimit(FILES_AT_ONCE).map(names.splice(0, 1000), (name) => archive.delete(name));
  }
  return true;
}
