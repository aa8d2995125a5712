// Retention deletes a table's rows by the month of their time. So that the table can still be
// compared with the archive, each file says how many of its rows each month has.

export interface Totals {
  rows: number;
  /** The sum of the rows' offsets. */
  offsets: bigint;
}

/** Sorts before every month, which is written as `2026-03`. */
export const ALL_MONTHS = '';

/** An object's metadata holds 8 KiB. */
const MAX_METADATA_LENGTH = 6000;
const TIME_AT = '{"timestamp":"'.length;

export const monthOfDate = (date: string): string => date.slice(0, 7);
export const startOfMonth = (month: string): number => Date.parse(`${month}-01`);

/** Each line begins with its time in UTC. */
export const monthOfLine = (line: string): string => line.slice(TIME_AT, TIME_AT + 7);

/** Adds up a file's lines by month. */
export class MonthCounter {
  readonly #months = new Map<string, Totals>();

  add(line: string, offset: number): void {
    const month = monthOfLine(line);
    const totals = this.#months.get(month);
    if (!totals) this.#months.set(month, { rows: 1, offsets: BigInt(offset) });
    else {
      totals.rows++;
      totals.offsets += BigInt(offset);
    }
  }

  get offsets(): bigint {
    return [...this.#months.values()].reduce((sum, { offsets }) => sum + offsets, 0n);
  }

  /** As `month:rows:offsets`, with a space between months. */
  print(): string {
    return [...this.#months].map(([month, it]) => `${month}:${it.rows}:${it.offsets}`).join(' ');
  }

  /** Undefined if there are no rows, or more months than metadata can hold. */
  printForMetadata(): string | undefined {
    const text = this.print();
    return text !== '' && text.length <= MAX_METADATA_LENGTH ? text : undefined;
  }
}

export function countMonths(lines: readonly string[]): MonthCounter {
  const counter = new MonthCounter();
  for (const line of lines) counter.add(line, Number(/"kafka_offset":(\d+)/.exec(line)?.[1]));
  return counter;
}

interface CountedFile extends Totals {
  readonly name: string;
  readonly months?: string | undefined;
}

export const lacksMonths = ({ rows, months }: CountedFile): boolean =>
  rows > 0 && months === undefined;

/** A file's totals for `first` and each later month. */
export function monthsFrom(file: CountedFile, first: string): (Totals & { month: string })[] {
  if (lacksMonths(file)) throw new Error(`the months of ${file.name} were not counted`);
  return (file.months?.split(' ') ?? []).flatMap((entry) => {
    const [month = '', rows, offsets = ''] = entry.split(':');
    return month >= first ? [{ month, rows: Number(rows), offsets: BigInt(offsets) }] : [];
  });
}

export function totalsFrom(file: CountedFile, first: string): Totals {
  if (first === ALL_MONTHS) return { rows: file.rows, offsets: file.offsets };
  return monthsFrom(file, first).reduce(
    (sum, { rows, offsets }) => ({ rows: sum.rows + rows, offsets: sum.offsets + offsets }),
    { rows: 0, offsets: 0n },
  );
}
