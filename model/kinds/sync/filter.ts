import { UsageError } from '../../errors.ts';

export interface FilterToken {
  readonly kind: 'string' | 'name' | 'word' | 'other';
  readonly text: string;
}

const MAX_CHARACTERS = 50_000;
const MAX_PARENTHESES = 50;

/** GoogleSQL's lexical rules, as far as they say where a string, a name or a comment ends. */
const TOKEN =
  /(?<string>(?:rb?|br?)?(?:'''(?:\\.|(?!''')[^\\])*'''|"""(?:\\.|(?!""")[^\\])*"""|'(?!'')(?:\\[^\r\n]|[^\\'\r\n])*'|"(?!"")(?:\\[^\r\n]|[^\\"\r\n])*"))|(?<name>`(?:\\[^\r\n]|[^\\`\r\n])+`)|(?<word>\w+)|--|\/\*|\s+|./gis;

export const tokensOf = (filter: string): FilterToken[] =>
  [...filter.matchAll(TOKEN)].map(({ 0: text, groups = {} }) => ({
    kind: (['string', 'name', 'word'] as const).find((kind) => groups[kind]) ?? 'other',
    text,
  }));

const REFUSED: readonly [RegExp, string][] = [
  [/^;$/, 'has a semicolon; a filter is one expression, so remove it'],
  [/^(--|#|\/\*)$/, 'has a comment; remove it, or make it a YAML comment'],
  [/^['"`]$/, 'has a quote that is never closed; close it on the same line'],
  [/^[‘’“”]$/, `has a typographic quote; type ' instead`],
  [/^[@?]$/, 'has a query parameter; write its value'],
  [/^[\\$]$/, 'has a \\ or $ outside a string; remove it'],
];
const CLAUSE = /^(,|SELECT|WITH|WHERE|GROUP|HAVING|QUALIFY|ORDER|LIMIT|UNION|INTERSECT|EXCEPT)$/i;
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']' };

/** Throws unless the filter stays inside the parentheses that it is put in. */
export function checkFilter(filter: string): void {
  if (filter.length > MAX_CHARACTERS) {
    throw new UsageError(`is over ${MAX_CHARACTERS} characters; put the condition in a view`);
  }
  const open: string[] = [];
  let previous = '';
  for (const { kind, text } of tokensOf(filter)) {
    const refusal = kind === 'other' && REFUSED.find(([pattern]) => pattern.test(text));
    if (refusal) throw new UsageError(refusal[1]);
    if (open.length === 0 && previous !== '.' && CLAUSE.test(text)) {
      throw new UsageError(
        `has "${text}" outside parentheses; write one condition, such as id > 0`,
      );
    }
    const closer = kind === 'other' && CLOSERS[text];
    if (closer && open.push(closer) > MAX_PARENTHESES) {
      throw new UsageError(`is nested past ${MAX_PARENTHESES} levels; put the condition in a view`);
    }
    if (/^[)\]]$/.test(text) && open.pop() !== text) {
      throw new UsageError(`has a "${text}" that closes nothing; a filter is one expression`);
    }
    previous = text;
  }
  if (open.length > 0) throw new UsageError(`lacks a "${open.pop()}"; add it`);
}

const NON_DETERMINISTIC = /^(?:CURRENT_\w+|RAND|GENERATE_UUID)$/;
const BUILT_IN = /^(?:SAFE|NET|KEYS|AEAD|HLL_COUNT)$/;

/** Whether it may choose other rows of a table that has not changed. */
export function isVolatileFilter(filter: string): boolean {
  const words = tokensOf(filter)
    .filter(({ text }) => text.trim())
    .map(({ kind, text }) => (kind === 'name' ? '`' : text.toUpperCase()));
  const levels = [{ isQuery: false, inFrom: false }];
  return words.some((word, at) => {
    const [before, next] = [words[at - 1], words[at + 1]];
    if (word === '(')
      levels.push({
        isQuery: next === 'SELECT' || next === 'FROM' || next === 'WITH',
        inFrom: false,
      });
    if (word === ')') levels.pop();
    const level = levels.at(-1);
    const isFrom = word === 'FROM' && before !== 'DISTINCT' && level?.isQuery;
    if (isFrom) level.inFrom = true;
    const readsTable =
      (isFrom || word === 'JOIN' || (word === ',' && level?.inFrom)) && next !== 'UNNEST';
    // A function of the user's own may read anything.
    const callsOwn =
      next === '(' && (word === '`' || (before === '.' && !BUILT_IN.test(words[at - 2] ?? '')));
    return readsTable || callsOwn || NON_DETERMINISTIC.test(word);
  });
}
