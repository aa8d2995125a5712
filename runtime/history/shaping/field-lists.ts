import { isInteger, isLosslessNumber } from 'lossless-json';
import type { HistoryTopic } from '../../../model/kinds/history/config.ts';
import {
  type FieldSource,
  hasFieldLists,
  listedIn,
  WILDCARD,
} from '../../../model/kinds/history/fields.ts';
import { isRecord } from '../../core/json.ts';
import { type HashKey, isHash } from '../../privacy/hash-key.ts';
import { printJson } from '../event-json.ts';
import { ROW_IMAGES } from '../messages/debezium.ts';
import type { EventParts } from '../messages/event.ts';
import { BRANCH_KEY, isWrapped, unwrapped, VALUE_KEY } from '../unions.ts';

/** Gives what takes a listed value's place. Undefined leaves it out. */
export type Replace = (value: unknown) => unknown;

/** A hash stays as it is, since a dead letter or an archived event may be shaped again. */
function hashed(value: unknown, key: HashKey): unknown {
  if (typeof value === 'string') return isHash(value) ? value : key.hash(value);
  if (isWrapped(value)) return hashed(unwrapped(value), key);
  if (Array.isArray(value)) return value.map((item) => hashed(item, key));
  const isNumber = typeof value === 'number' || isLosslessNumber(value);
  // Only an integer has one spelling. Anything else must not stay in clear.
  return isNumber && isInteger(String(value)) ? key.hash(String(value)) : null;
}

/** The steps that are left below a key, or undefined if it is off the path. A key may have dots. */
function stepsBelow(key: string, steps: readonly string[]): readonly string[] | undefined {
  // A Protobuf extension's key is in brackets, which no entry may have.
  const own = key
    .toLowerCase()
    .replace(/^\[(.+)\]$/, '$1')
    .split('.');
  const isOnPath = own.every(
    (it, at) => at >= steps.length || [it, WILDCARD].includes(steps[at] ?? ''),
  );
  return isOnPath ? steps.slice(own.length) : undefined;
}

/** Replaces whatever any reading of the path finds, and returns what takes the place of `node`. */
function replaceAt(node: unknown, steps: readonly string[], replace: Replace): unknown {
  const [step] = steps;
  if (step === undefined) return replace(node);
  if (Array.isArray(node)) {
    return node.map((item, index) => {
      const named = step === WILDCARD || step === `${index}`;
      return (
        replaceAt(named ? replaceAt(item, steps.slice(1), replace) : item, steps, replace) ?? null
      );
    });
  }
  if (!isRecord(node)) return node;
  // Protobuf's bytes that no schema explains may hold the listed field.
  if ('@unknown' in node) delete node['@unknown'];
  if ('@bytes' in node && BRANCH_KEY in node) delete node['@bytes'];
  if (isWrapped(node)) node[VALUE_KEY] = replaceAt(unwrapped(node), steps, replace) ?? null;
  for (const key of Object.keys(node)) {
    // Most keys are passed over here, which is much quicker than splitting them.
    const isPlain = !key.includes('.') && !key.startsWith('[');
    if (isPlain && step !== WILDCARD && key.toLowerCase() !== step) continue;
    const readings = [stepsBelow(key, steps)];
    // A wildcard also stands for a whole key with dots, such as an address in a map.
    if (step === WILDCARD && key.includes('.')) readings.push(steps.slice(1));
    for (const below of readings) {
      if (!below || !Object.hasOwn(node, key)) continue;
      const value = replaceAt(node[key], below, replace);
      if (value === undefined) delete node[key];
      else node[key] = value;
    }
  }
  return node;
}

/** Applies to each entry's part of an event what `replace` gives. */
export function listApplier(
  topic: HistoryTopic,
  entries: HistoryTopic['hashFields'],
  replace: Replace,
) {
  const stepsIn = (part: FieldSource) =>
    listedIn(entries, part).map(({ path }) => path?.toLowerCase().split('.') ?? []);
  const inValue = topic.envelope
    ? [
        ...ROW_IMAGES.flatMap((image) => stepsIn('value').map((steps) => [image, ...steps])),
        ...stepsIn('envelope'),
      ]
    : stepsIn('value');
  const [inKey, inHeaders] = [stepsIn('key'), stepsIn('header')];
  return (parts: EventParts): void => {
    for (const steps of inValue) replaceAt(parts.value, steps, replace);
    for (const steps of inKey) parts.key = replaceAt(parts.key, steps, replace) ?? null;
    for (const steps of inHeaders) replaceAt(parts.headers, steps, replace);
  };
}

/** Edits an event as excludeFields and hashFields ask. Undefined if the topic has neither. */
export function eventShaper(topic: HistoryTopic, key: HashKey | undefined) {
  if (!hasFieldLists(topic)) return undefined;
  const exclude = listApplier(topic, topic.excludeFields, () => undefined);
  const hash = listApplier(topic, topic.hashFields, (value) => {
    if (!key) throw new Error('hashFields was applied without its key');
    return hashed(value, key);
  });
  return (parts: EventParts): void => {
    exclude(parts);
    hash(parts);
    // Always printed anew: the text may hold a value that a repeated key has overwritten.
    parts.payload = parts.value && printJson(parts.value);
  };
}
