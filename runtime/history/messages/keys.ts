import { isUtf8 } from 'node:buffer';
import { LosslessNumber } from 'lossless-json';
import type { HistoryTopic } from '../../../model/kinds/history/config.ts';
import { parseJson, textOf } from '../event-json.ts';
import { InvalidEvent } from '../invalid-event.ts';
import { asBuffer } from './headers.ts';

type PlainFormat = Exclude<NonNullable<HistoryTopic['keyFormat']>, 'registry'>;

const OTHER_FORMAT = 'set keyFormat to registry, integer or base64';

/** Framed keys and small binary numbers start with a zero, and are often valid UTF-8. */
function text(key: Uint8Array): string {
  if (key[0] === 0 || !isUtf8(key)) throw new InvalidEvent(`it is not text; ${OTHER_FORMAT}`);
  return asBuffer(key).toString();
}

/** As Java's IntegerSerializer and LongSerializer write it. */
function integer(key: Uint8Array): unknown {
  if (key.length === 4) return asBuffer(key).readInt32BE();
  if (key.length === 8) return new LosslessNumber(`${asBuffer(key).readBigInt64BE()}`);
  throw new InvalidEvent(
    `it has ${key.length} bytes, and an integer has 4 or 8; correct keyFormat`,
  );
}

function json(key: Uint8Array): unknown {
  if (key[0] === 0) throw new InvalidEvent(`it is not JSON; ${OTHER_FORMAT}`);
  return parseJson(textOf(key), true).event;
}

export const KEY_READERS: Readonly<Record<PlainFormat, (key: Uint8Array) => unknown>> = {
  text,
  json,
  integer,
  base64: (key) => asBuffer(key).toString('base64'),
};
