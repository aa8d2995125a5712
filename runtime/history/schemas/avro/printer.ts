import type { ByteReader } from '../byte-reader.ts';
import type { Column } from '../fields.ts';

/** Reads one value of a type, and gives it as JSON. */
export interface Printer extends Column {
  /** What a reader of the JSON sees. A union's branches of one kind cannot be told apart. */
  readonly kind: 'null' | 'boolean' | 'number' | 'string' | 'list' | 'object' | 'union';
  readonly print: (reader: ByteReader) => string;
}

export function readInt(reader: ByteReader): number {
  const value = reader.zigzag();
  if (typeof value === 'number' && (value | 0) === value) return value;
  throw reader.fault('an int has over 32 bits');
}

/** Reads an index, and gives the choice that it stands for. */
export function readChoice<Choice>(
  reader: ByteReader,
  choices: readonly Choice[],
  of: 'enum' | 'union',
): Choice {
  const { at } = reader;
  const choice = choices[Number(reader.zigzag())];
  if (choice === undefined) throw reader.fault(`the ${of} has no such index`, at);
  return choice;
}
