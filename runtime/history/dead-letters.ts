import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { hasFieldLists } from '../../model/kinds/history/fields.ts';
import { printJson } from './event-json.ts';
import { linesOf } from './files.ts';
import type { InvalidEvent } from './invalid-event.ts';
import type { EventParts, KafkaEvent } from './messages/event.ts';
import { asBuffer, isAmong, nameOf, SCHEMA_HEADERS, writeHeaders } from './messages/headers.ts';
import { fieldsInUse, pathsIn } from './messages/reader.ts';

const base64 = z.string().transform((text) => Buffer.from(text, 'base64'));

const deadLetterSchema = z.object({
  topic: z.string(),
  partition: z.number(),
  offset: z.number(),
  time: z.number(),
  encoding: z.enum(['utf8', 'base64']),
  value: z.string(),
  key: base64.optional(),
  headers: z.array(z.tuple([z.string(), base64.nullable()])).optional(),
  tombstone: z.boolean().optional(),
  /** Whether it holds what the field lists have left, and not the message's own bytes. */
  shaped: z.boolean().optional(),
  /** Whether it was shaped from Protobuf, where a time of 0 is one that was never set. */
  zeroIsUnset: z.boolean().optional(),
  /** Whether it holds nothing, because the field lists could not be applied. */
  withheld: z.boolean().optional(),
});

export interface DeadLetter {
  readonly reason: string;
  /** Its line in the file of dead letters. */
  readonly letter: string;
}

const printBase64 = (bytes: Uint8Array | null) => bytes && asBuffer(bytes).toString('base64');

/** `shaped` is the event after the field lists, if it got that far. */
export function deadLetterWriter(settings: HistoryTopic) {
  const fields = fieldsInUse(settings);
  const keepsKey = pathsIn(fields, 'key').length > 0;
  const names = [...pathsIn(fields, 'header'), ...SCHEMA_HEADERS];

  function contentOf({ value, key, headers = [] }: Pick<KafkaEvent, 'value' | 'key' | 'headers'>) {
    const encoding = value && !isUtf8(value) ? 'base64' : 'utf8';
    const kept = headers.filter((header) => isAmong(names, nameOf(header)));
    return {
      encoding,
      value: value ? asBuffer(value).toString(encoding) : '',
      key: keepsKey && key ? printBase64(key) : undefined,
      headers: kept.length > 0 ? kept.map((it) => [nameOf(it), printBase64(it[1])]) : undefined,
      tombstone: value === null || undefined,
    };
  }

  // It has passed the filter, so what only the filter reads is not kept.
  const inColumns = fieldsInUse({ ...settings, filter: [] });
  const shapedContent = ({ payload, key, headers, zeroIsUnset }: EventParts) => ({
    ...contentOf({
      value: payload === null ? null : Buffer.from(payload),
      key:
        key === null || pathsIn(inColumns, 'key').length === 0 ? null : Buffer.from(printJson(key)),
      headers: writeHeaders(headers).filter((it) =>
        isAmong(pathsIn(inColumns, 'header'), nameOf(it)),
      ),
    }),
    shaped: true,
    zeroIsUnset,
  });

  return (event: KafkaEvent, error: InvalidEvent, shaped?: EventParts): DeadLetter => {
    const { topic, partition, offset, time } = event;
    const print = (reason: string, content: object) => ({
      reason,
      letter: `${JSON.stringify({ topic, partition, offset, time, reason, ...content })}\n`,
    });
    if (!hasFieldLists(settings)) return print(error.message, contentOf(event));
    if (shaped) return print(error.message, shapedContent(shaped));
    return print(error.withoutValues, { encoding: 'utf8', value: '', withheld: true });
  };
}

export const deadLettersIn = (text: string): (KafkaEvent & { isWithheld: boolean })[] =>
  linesOf(text).map((line) => {
    const letter = deadLetterSchema.parse(JSON.parse(line));
    const {
      encoding,
      value,
      headers,
      tombstone,
      shaped = false,
      withheld = false,
      ...rest
    } = letter;
    return {
      ...rest,
      value: tombstone ? null : Buffer.from(value, encoding),
      headers: headers?.map(([name, bytes]) => [Buffer.from(name), bytes]),
      isShaped: shaped,
      isWithheld: withheld,
    };
  });
