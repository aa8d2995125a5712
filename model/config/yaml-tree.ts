import { type Alias, isAlias, isCollection, isNode, isPair, isScalar, type Pair } from 'yaml';
import { UsageError } from '../errors.ts';

const MAX_KEYS = 5000;
const MAX_DEPTH = 64;
/** These two limits count each alias as written out. 500 properties can share 400 values. */
const MAX_VALUES = 250_000;
const MAX_CHARACTERS = 16_000_000;

interface Size {
  readonly values: number;
  readonly characters: number;
}

interface Anchored {
  readonly node: unknown;
  /** Undefined until the node's end is reached. */
  size?: Size;
}

/**
 * Puts each alias's target in its place, in one pass that also holds the document to its limits.
 * The library would search the document for each alias, and does not count what they add up to.
 */
export class YamlTree {
  readonly root: unknown;
  /** The pairs of each mapping, by key. */
  readonly pairs = new Map<unknown, Map<string, Pair>>();
  readonly #labelOf: (offset: number) => string;
  readonly #anchors = new Map<string, Anchored>();
  readonly #repeatedKeys: string[] = [];
  #values = 0;
  #characters = 0;

  constructor(contents: unknown, labelOf: (offset: number) => string) {
    this.#labelOf = labelOf;
    this.root = this.#expand(contents, 0);
    if (this.#repeatedKeys.length > 0) throw new UsageError(this.#repeatedKeys.join('\n'));
  }

  #problem(node: unknown, problem: string): string {
    return `${this.#labelOf((isNode(node) && node.range?.[0]) || 0)}: ${problem}`;
  }

  #refuse(node: unknown, problem: string): never {
    throw new UsageError(this.#problem(node, problem));
  }

  #count(node: unknown, { values, characters }: Size): void {
    this.#values += values;
    this.#characters += characters;
    if (this.#values <= MAX_VALUES && this.#characters <= MAX_CHARACTERS) return;
    const limit =
      this.#values > MAX_VALUES ? `${MAX_VALUES} keys and values` : `${MAX_CHARACTERS} characters`;
    this.#refuse(
      node,
      `takes the config past ${limit}, with its aliases written out; use fewer or smaller aliases`,
    );
  }

  #follow(alias: Alias): unknown {
    const anchored = this.#anchors.get(alias.source);
    if (!anchored?.size) {
      const cause = anchored ? 'is inside its own anchor' : 'has no anchor before it';
      this.#refuse(
        alias,
        `has an alias that cannot be followed (*${alias.source} ${cause}); correct it`,
      );
    }
    this.#count(alias, anchored.size);
    return anchored.node;
  }

  #expandPair(pair: Pair, pairs: Map<string, Pair>, depth: number): Pair {
    const written = pair.key;
    pair.key = this.#expand(written, depth);
    pair.value = this.#expand(pair.value, depth);
    // A merge key is a symbol, and may be repeated.
    if (!isScalar(pair.key) || typeof pair.key.value === 'symbol') return pair;
    const key = String(pair.key.value);
    if (pairs.has(key)) {
      const problem = 'is not valid YAML (Map keys must be unique); keep one of the two';
      this.#repeatedKeys.push(this.#problem(written, problem));
    }
    pairs.set(key, pair);
    if (pairs.size > MAX_KEYS)
      this.#refuse(written, `is in a mapping of over ${MAX_KEYS} keys; remove those not needed`);
    return pair;
  }

  #expand(node: unknown, depth: number): unknown {
    if (isAlias(node)) return this.#follow(node);
    if (!isNode(node)) return node;
    if (depth > MAX_DEPTH)
      this.#refuse(node, `is nested over ${MAX_DEPTH} levels deep; check the brackets here`);
    const anchored: Anchored = { node };
    if (node.anchor) this.#anchors.set(node.anchor, anchored);
    const before: Size = { values: this.#values, characters: this.#characters };
    this.#count(node, { values: 1, characters: (isScalar(node) && node.source?.length) || 0 });
    if (isCollection(node)) {
      const pairs = new Map<string, Pair>();
      node.items = node.items.map((item) =>
        isPair(item) ? this.#expandPair(item, pairs, depth + 1) : this.#expand(item, depth + 1),
      );
      if (pairs.size > 0) this.pairs.set(node, pairs);
    }
    anchored.size = {
      values: this.#values - before.values,
      characters: this.#characters - before.characters,
    };
    return node;
  }
}
