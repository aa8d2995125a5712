import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isNode, isSeq, LineCounter, parseDocument, type YAMLError } from 'yaml';
import { UsageError } from '../errors.ts';
import { type ConfigSource, checkConfig } from './check.ts';
import type { Config } from './schema.ts';
import { respelledNumbers } from './yaml-numbers.ts';
import { YamlTree } from './yaml-tree.ts';

const MAX_CONFIG_BYTES = 1024 * 1024;
/** One mistake can make an error of every line after it. */
const MAX_SYNTAX_ERRORS = 50;

const SYNTAX_REMEDIES: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'indent with spaces',
  MULTIPLE_DOCS: 'remove the second ---',
};

/** What pasting leaves behind. The parser's error for each names something else, on another line. */
const PASTED: readonly [RegExp, string][] = [
  [/^ *\t/m, 'is indented with a tab; use spaces'],
  [/^[^#\n]*\u00a0/m, 'has a no-break space; type a plain one'],
  [/^```/m, 'has a Markdown fence; remove the ``` lines'],
];

/** The offset of the deepest part of `path` that the file spells out. */
function offsetOf({ root, pairs }: YamlTree, path: readonly PropertyKey[]): number {
  let node = root;
  let offset = 0;
  for (const key of path) {
    const pair = pairs.get(node)?.get(String(key));
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const named = pair?.key ?? node;
    if (!isNode(named)) break;
    offset = named.range?.[0] ?? offset;
  }
  return offset;
}

export function parseYaml(bytes: Uint8Array, fileName: string): ConfigSource {
  if (bytes.length > MAX_CONFIG_BYTES) {
    throw new UsageError(`${fileName}: has ${bytes.length} bytes; a config may have 1 MiB at most`);
  }
  const lineCounter = new LineCounter();
  const placeOf = (offset: number) => {
    const { line } = lineCounter.linePos(offset);
    return { file: fileName, line, label: `${fileName}:${line}` };
  };
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
  const document = parseDocument(text, {
    lineCounter,
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
    // The parser compares each key with every other; YamlTree finds repeated keys instead.
    uniqueKeys: false,
  });
  if (document.errors.length > 0) {
    const pasted = PASTED.flatMap(([pattern, problem]) =>
      pattern.test(text) ? `${placeOf(text.search(pattern)).label}: ${problem}` : [],
    );
    const lines = document.errors.slice(0, MAX_SYNTAX_ERRORS).map(({ code, message, pos }) => {
      const remedy = SYNTAX_REMEDIES[code] ?? 'check the indentation, quotes and brackets here';
      return `${placeOf(pos[0]).label}: is not valid YAML (${message}); ${remedy}`;
    });
    throw new UsageError([...new Set([...pasted, ...lines])].join('\n'));
  }
  const tree = new YamlTree(document.contents, (offset) => placeOf(offset).label);
  const respelled = respelledNumbers(document.contents).map(
    ({ range, source, value }) =>
      `${placeOf(range?.[0] ?? 0).label}: has ${source}, which YAML reads as ${value}; put it in quotes`,
  );
  if (respelled.length > 0) throw new UsageError(respelled.slice(0, MAX_SYNTAX_ERRORS).join('\n'));
  let data: unknown;
  try {
    // The round trip leaves plain data, whatever the tags.
    data = JSON.parse(JSON.stringify(document.toJS()));
  } catch (error) {
    const [cause] = String(error).split('\n');
    throw new UsageError(
      `${fileName}: has an alias that cannot be followed (${cause}); correct it`,
      { cause: error },
    );
  }
  return { data, locate: (path) => placeOf(offsetOf(tree, path)) };
}

/** For a config that extends no other. */
export function parseConfig(bytes: Uint8Array, fileName: string): Config {
  const { data, locate } = parseYaml(bytes, fileName);
  return checkConfig(data, locate);
}
