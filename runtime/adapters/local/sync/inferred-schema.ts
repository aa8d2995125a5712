import { isInteger, isLosslessNumber, isSafeNumber } from 'lossless-json';
import { FirnError } from '../../../core/errors.ts';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import type { Field } from '../../../ports/source.ts';
import { UNTYPED } from '../../../sync/columns.ts';
import { fitsInt64 } from '../files/spellings.ts';
import { foldCase } from './merge-fields.ts';

/** An object that is keyed by ids would add a field with every row. */
const MAX_FIELDS = 2000;
/** An unflattened record with more fields stays JSON, rather than being padded with nulls. */
const MAX_UNFLATTENED_FIELDS = 500;

const WIDER_NUMBERS = ['INTEGER', 'FLOAT', 'NUMERIC', 'BIGNUMERIC'];
const FITS_NUMERIC = /^-?\d{1,29}(\.\d{1,9})?$/;

const fitsFloat = (digits: string) => /NaN|Infinity/.test(digits) || isSafeNumber(digits);

function typeOf(value: unknown): string {
  if (!isLosslessNumber(value)) {
    if (Array.isArray(value)) return 'JSON';
    return isRecord(value) ? 'RECORD' : typeof value === 'boolean' ? 'BOOLEAN' : 'STRING';
  }
  const digits = value.value;
  if (isInteger(digits) && fitsInt64(digits)) return 'INTEGER';
  if (!isInteger(digits) && fitsFloat(digits)) return 'FLOAT';
  return FITS_NUMERIC.test(digits) ? 'NUMERIC' : 'BIGNUMERIC';
}

/** What has been seen of one field's values. */
class FieldStats {
  readonly name: string;
  /** The field as the schema file or a Parquet file has it. That type overrides inference. */
  readonly known: Field | undefined;
  readonly types = new Set<string>();
  readonly repeated = new Set<boolean>();
  readonly members = new Map<string, FieldStats>();
  /** The number of fields inferred within this one, at any depth. */
  size = 0;
  tooWideForFloat = false;
  tooFineForNumeric = false;
  keptAsJson = false;

  constructor(name: string, known?: Field) {
    this.name = name;
    this.known = known;
    for (const it of known?.fields ?? [])
      this.members.set(foldCase(it.name), new FieldStats(it.name, it));
  }

  #type(): string {
    const [only = UNTYPED, ...others] = this.types;
    if (others.length === 0) return only === 'RECORD' && this.members.size === 0 ? 'JSON' : only;
    if (![...this.types].every((it) => WIDER_NUMBERS.includes(it))) return 'JSON';
    if (this.types.has('FLOAT') && !this.tooWideForFloat) return 'FLOAT';
    return this.tooFineForNumeric ? 'BIGNUMERIC' : 'NUMERIC';
  }

  get field(): Field {
    const { name, known } = this;
    if (this.keptAsJson || this.repeated.size > 1) {
      return { name, type: 'JSON', repeated: false, fields: [] };
    }
    const fields = [...this.members.values()].map((it) => it.field);
    if (known) return { ...known, fields };
    const type = this.#type();
    const repeated = this.repeated.has(true);
    return { name, type, repeated, fields: type === 'RECORD' ? fields : [] };
  }
}

export interface ReadOptions {
  readonly flatten: boolean;
  /** Whether the sync or its filter may read a top-level field. */
  isRead(name: string): boolean;
}

/**
 * Infers the fields that are not known yet, each with the narrowest type that holds all its values
 * exactly. Mixed types give JSON. As in BigQuery, names are case-insensitive.
 */
export class InferredSchema {
  readonly #root: FieldStats;
  readonly #options: ReadOptions;
  readonly #unread = new Set<string>();

  constructor(known: readonly Field[], options: ReadOptions) {
    this.#root = new FieldStats('', { name: '', type: 'RECORD', repeated: false, fields: known });
    this.#options = options;
  }

  /** `file` is for the message, if the fields are too many. */
  learn(row: JsonRow, file: string): void {
    for (const [name, value] of Object.entries(row)) {
      if (!this.#options.isRead(name)) {
        // The name is kept only as a suggestion for a misspelt entry in `fields`.
        if (this.#unread.size < MAX_FIELDS) this.#unread.add(name);
        continue;
      }
      this.#learnMember(this.#root, name, value, undefined);
      if (this.#root.size > MAX_FIELDS) throw this.#tooMany(file);
    }
  }

  #learnMember(
    parent: FieldStats,
    name: string,
    value: unknown,
    top: FieldStats | undefined,
  ): void {
    let stats = parent.members.get(foldCase(name));
    if (top && !top.known && !this.#options.flatten) {
      // No STRUCT holds an empty name, or two that differ in case.
      const isOdd = name === '' || (stats !== undefined && stats.name !== name);
      if (isOdd || top.size > MAX_UNFLATTENED_FIELDS) this.#keepAsJson(top);
    }
    if (top?.keptAsJson || this.#root.size > MAX_FIELDS) return;
    if (!stats) {
      stats = new FieldStats(name);
      parent.members.set(foldCase(name), stats);
      this.#root.size++;
      if (top) top.size++;
    }
    if (value === null || (stats.known && stats.known.type !== 'RECORD')) return;
    if (!stats.known) stats.repeated.add(Array.isArray(value));
    for (const element of Array.isArray(value) ? value : [value]) {
      if (element !== null) this.#learnValue(stats, element, top ?? stats);
    }
  }

  #learnValue(stats: FieldStats, value: unknown, top: FieldStats): void {
    stats.types.add(typeOf(value));
    if (isLosslessNumber(value)) {
      stats.tooWideForFloat ||= !fitsFloat(value.value);
      stats.tooFineForNumeric ||= !FITS_NUMERIC.test(value.value);
    } else if (isRecord(value)) {
      for (const [name, inner] of Object.entries(value)) this.#learnMember(stats, name, inner, top);
    }
  }

  #keepAsJson(top: FieldStats): void {
    top.keptAsJson = true;
    top.members.clear();
    this.#root.size -= top.size;
    top.size = 0;
  }

  #tooMany(file: string): FirnError {
    const [widest] = [...this.#root.members.values()].sort((a, b) => b.size - a.size);
    const where = widest?.size ? `, ${widest.size} of them in ${widest.name}` : '';
    return new FirnError(
      'bad-data',
      `${file} has over ${MAX_FIELDS} fields that no schema declares${where}`,
      'declare an object that is keyed by ids as JSON in <table>.schema.json, or choose `fields`',
    );
  }

  get fields(): Field[] {
    const unread = [...this.#unread]
      .filter((name) => !this.#root.members.has(foldCase(name)))
      .map((name) => ({ name, type: 'JSON', repeated: false, fields: [] }));
    return [...this.#root.field.fields, ...unread];
  }
}
