import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { UsageError } from '../errors.ts';
import type { ConfigProblem } from './problems.ts';
import { crossKeyProblems } from './rules.ts';
import { ANCHOR_KEY, type Config, configSchema } from './schema.ts';

/** Finds the place of a key in the file it came from, as `firn.yaml:12`. */
type Locate = (path: readonly PropertyKey[]) => { file: string; line: number; label: string };

/** A config, or a part of one, before any check. */
export interface ConfigSource {
  readonly data: unknown;
  readonly locate: Locate;
}

const SHOWN_CHARACTERS = 60;
const KEYS_OF_SECRETS = /key|secret|password|token/i;

const isContainer = (data: unknown): data is Record<PropertyKey, unknown> =>
  typeof data === 'object' && data !== null;

export const isMapping = (data: unknown): data is Record<string, unknown> =>
  isContainer(data) && !Array.isArray(data);

const valueAt = (data: unknown, path: readonly PropertyKey[]): unknown =>
  path.reduce((parent, key) => (isContainer(parent) ? parent[key] : undefined), data);

function keysAt(schema: z.core.$ZodType, path: readonly PropertyKey[]): string[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) {
    return keysAt(schema.unwrap(), path);
  }
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((it) => keysAt(it, path));
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  if (!(schema instanceof z.ZodObject)) return [];
  const [key, ...rest] = path;
  return key === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(key)], rest);
}

function unknownKey(path: readonly PropertyKey[], key: string): ConfigProblem {
  const known = keysAt(configSchema, path);
  const nearest = closest(key, known);
  const remedy =
    distance(key.toLowerCase(), nearest.toLowerCase()) <= 2
      ? `did you mean ${nearest}?`
      : `the keys here are ${known.join(', ')}`;
  return { path: [...path, key], message: `is not a known key; ${remedy}`, aboutKey: true };
}

function defaultMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `is not allowed; use ${issue.values.join(', ')}`;
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.expected === 'array') return 'is not a list; write [a, b], or a "- " before each item';
  return issue.expected === 'object' ? 'is not a mapping; write "key: value" pairs' : undefined;
}

function explain({ path, message, aboutKey }: ConfigProblem, data: unknown): string {
  const key = z.core.toDotPath([...path]);
  const value = valueAt(data, path);
  if (aboutKey) return `${key} ${message}`;
  if (value === undefined)
    return `${key} ${/^is missing/.test(message) ? message : 'is missing; add it'}`;
  if (value === null) return `${key} is empty; give it a value or remove the line`;
  // A mapping or list may hold anything, a pasted secret included.
  const hidden = KEYS_OF_SECRETS.test(String(path.at(-1))) || JSON.stringify(value).includes('{');
  return hidden
    ? `${key} ${message}`
    : `${key}: ${JSON.stringify(value).slice(0, SHOWN_CHARACTERS)} ${message}`;
}

export const withoutAnchors = (config: object) =>
  Object.fromEntries(Object.entries(config).filter(([key]) => !ANCHOR_KEY.test(key)));

/** Checks a config, and throws one error that holds every problem. */
export function checkConfig(
  input: unknown,
  locate: Locate = () => ({ file: '', line: 0, label: 'config' }),
): Config {
  if (!isMapping(input)) {
    throw new UsageError(`${locate([]).label}: holds no settings; \`firn init\` writes a starter`);
  }
  const data = withoutAnchors(input);
  const result = configSchema.safeParse(data, { error: defaultMessage });
  const problems = [
    ...(result.error?.issues ?? []).flatMap((issue): ConfigProblem[] =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => unknownKey(issue.path, key))
        : [issue],
    ),
    ...crossKeyProblems(data),
  ];
  if (result.success && problems.length === 0) return result.data;
  const lines = problems
    .map((problem) => ({ ...locate(problem.path), text: explain(problem, data) }))
    .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line)
    .map(({ label, text }) => `${label}: ${text}`);
  throw new UsageError(lines.join('\n'));
}
