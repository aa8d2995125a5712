import { isLosslessNumber, isSafeNumber } from 'lossless-json';
import type { HistoryTopic } from '../../../model/kinds/history/config.ts';
import { type Condition, type FieldSource, fieldOf } from '../../../model/kinds/history/fields.ts';
import type { EventParts } from '../messages/event.ts';
import { fieldReader } from '../messages/fields.ts';
import { unwrapped } from '../unions.ts';

/** So that `7`, `7.0` and `"7"` are one value. Undefined for null, an object or a list. */
function comparable(value: unknown): string | undefined {
  if (isLosslessNumber(value))
    return isSafeNumber(value.value) ? `${Number(value.value)}` : value.value;
  return typeof value === 'object' ? undefined : String(value);
}

function testOf(condition: Condition): (value: unknown) => boolean {
  const { exists, notIn } = condition;
  if (exists !== undefined) return (value) => (value !== null) === exists;
  const listed = new Set((condition.in ?? notIn ?? []).map(comparable));
  return (value) => listed.has(comparable(unwrapped(value))) === (notIn === undefined);
}

/** Says whether an event meets the topic's conditions on these parts. */
export function filterOn(topic: HistoryTopic, ...sources: FieldSource[]) {
  const tests = (topic.filter ?? [])
    .filter((condition) => sources.includes(fieldOf(condition).from))
    .map((condition) => ({
      read: fieldReader(topic, fieldOf(condition)),
      test: testOf(condition),
    }));
  return (parts: EventParts): boolean => tests.every(({ read, test }) => test(read(parts)));
}
