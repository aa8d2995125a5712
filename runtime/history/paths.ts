import { stringify } from 'lossless-json';
import { isRecord } from '../core/json.ts';
import { abbreviate, InvalidEvent } from './invalid-event.ts';
import { isWrapped, unwrapped } from './unions.ts';

/** Gives the value at a path, or null. */
export type PathReader = (event: unknown) => unknown;

function member(parent: unknown, key: string): unknown {
  // A list's `length` is no part of the event.
  const hasMembers = isRecord(parent) || (Array.isArray(parent) && key !== 'length');
  if (hasMembers && Object.hasOwn(parent, key)) return (parent as Record<string, unknown>)[key];
  return isWrapped(parent) ? member(unwrapped(parent), key) : null;
}

/** A dot may separate keys or be part of one. If the readings differ, the event is invalid. */
export function pathReader(path: string): PathReader {
  const parts = path.split('.');
  if (parts.length === 1) return (event) => member(event, path);
  // For each part, the keys that could start there.
  const keysFrom = parts.map((_, from) =>
    parts.slice(from).map((_, more) => ({
      key: parts.slice(from, from + more + 1).join('.'),
      next: from + more + 1,
    })),
  );

  function read(parent: unknown, from: number): unknown {
    const keys = keysFrom[from];
    if (!keys || parent === null) return parent;
    let match: unknown = null;
    for (const { key, next } of keys) {
      const value = read(member(parent, key), next);
      if (value === null) continue;
      if (match !== null && stringify(match) !== stringify(value)) {
        const cause = 'since a key has a dot in it; have the producer send one of them';
        throw new InvalidEvent(
          `${path} is both ${abbreviate(match)} and ${abbreviate(value)}, ${cause}`,
          `${path} has two values, ${cause}`,
        );
      }
      match = value;
    }
    return match;
  }
  return (event) => read(event, 0);
}
