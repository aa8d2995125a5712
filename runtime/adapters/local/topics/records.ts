import { parse, stringify } from 'lossless-json';
import { z } from 'zod';
import { FirnError, messageOf } from '../../../core/errors.ts';
import type { Message } from '../../../ports/topics.ts';

/** In such a file a line describes a whole message. In any other it is the message's value. */
export const holdsRecords = (file: string): boolean => /\.records\.jsonl(?:\.gz)?$/i.test(file);

const REMEDY =
  'write each line as {"key": …, "value": …, "headers": {…}}, with keyBase64 or valueBase64 for bytes';

const recordSchema = z
  .strictObject({
    key: z.unknown().optional(),
    keyBase64: z.base64().optional(),
    value: z.unknown().optional(),
    valueBase64: z.base64().optional(),
    headers: z.record(z.string(), z.string().nullable()).default({}),
  })
  .refine(
    (it) => (it.value === undefined) !== (it.valueBase64 === undefined),
    'it needs one of value and valueBase64',
  )
  .refine((it) => it.key === undefined || it.keyBase64 === undefined, 'it has two keys');

/** Text stands for itself, and anything else for its JSON. */
function bytesOf(value: unknown, base64?: string): Buffer | null {
  if (base64 !== undefined) return Buffer.from(base64, 'base64');
  if (value === null || value === undefined) return null;
  return Buffer.from(typeof value === 'string' ? value : (stringify(value) ?? ''));
}

export function readRecord(
  line: Buffer,
  where: string,
): Pick<Message, 'key' | 'value' | 'headers'> {
  try {
    const record = recordSchema.parse(
      parse(new TextDecoder('utf-8', { fatal: true }).decode(line)),
    );
    return {
      key: bytesOf(record.key, record.keyBase64),
      value: bytesOf(record.value, record.valueBase64),
      headers: Object.entries(record.headers).map(([name, it]) => [Buffer.from(name), bytesOf(it)]),
    };
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const why = issue
      ? [issue.path.join('.'), issue.message].filter(Boolean).join(': ')
      : messageOf(error);
    throw new FirnError('bad-data', `${where} is not a record: ${why}`, REMEDY);
  }
}
