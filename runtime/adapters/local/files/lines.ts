import { createReadStream } from 'node:fs';
import { PassThrough, pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import split from 'split2';
import { FirnError, messageOf } from '../../../core/errors.ts';

/** This stays under DuckDB's limit for one JSON object, even at three bytes a character. */
const MAX_LINE_CHARACTERS = 5_000_000;
/** This is far above an event's limit, so that an oversized event is read and then rejected. */
const MAX_MESSAGE_BYTES = 64_000_000;

/** Whether only a line feed ends a line, or a carriage return as well. */
export const LINE_ENDS = ['lf', 'any'] as const;
export type LineEnd = (typeof LINE_ENDS)[number];

const SEPARATORS = { lf: /\r?\n/, any: /\r\n|\r(?=[^\n])|\n/ };

const decoderFor = (start: Uint8Array) =>
  new TextDecoder(getBOMEncoding(start) ?? 'utf-8', { fatal: true });

export const decodeFile = (bytes: Uint8Array): string => decoderFor(bytes).decode(bytes);

async function* decode(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk);
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder?.decode() ?? '';
}

/** Yields one character for each byte of UTF-8, so that a bad byte spoils only its own line. */
async function* decodeBytewise(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk);
    const bytes =
      decoder.encoding === 'utf-8' ? chunk : Buffer.from(decoder.decode(chunk, { stream: true }));
    yield bytes.toString('latin1');
  }
}

const tooLong = (file: string, maxLength: number): FirnError =>
  new FirnError(
    'bad-data',
    `${file} has a line of over ${maxLength} characters`,
    'put each row on a line of its own',
  );

function unreadable(file: string, error: unknown): FirnError {
  if (error instanceof FirnError) return error;
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
    const remedy = 'save it as UTF-8; if it is compressed, its name must end in .gz';
    return new FirnError('bad-data', `${file} is not UTF-8 text`, remedy);
  }
  const remedy = 'copy or export the file again';
  return new FirnError('bad-data', `${file}: ${messageOf(error)}`, remedy, { cause: error });
}

export const isGzip = (file: string): boolean => /\.gz$/i.test(file);

/** The callback can ignore errors, since iterating the stream throws them. */
const bytesOf = (file: string): Readable =>
  pipeline(createReadStream(file), isGzip(file) ? createGunzip() : new PassThrough(), () => {});

/** A carriage return ends lines only if no line feed comes within the longest allowed line. */
export async function lineEndOf(file: string, maxLength = MAX_MESSAGE_BYTES): Promise<LineEnd> {
  let length = 0;
  try {
    for await (const text of decodeBytewise(bytesOf(file))) {
      if (text.includes('\n')) return 'lf';
      length += text.length;
      // In UTF-8 a character has up to three bytes.
      if (length > 3 * maxLength) break;
    }
  } catch (error) {
    throw unreadable(file, error);
  }
  return 'any';
}

/** The last line is always what follows the last line end, and so is mostly empty. */
async function* splitLines(
  file: string,
  lineEnd: LineEnd,
  maxLength: number,
  toText: typeof decodeBytewise,
): AsyncGenerator<string> {
  // split2 rescans an unfinished line for each chunk, so chunks are joined until a line ends.
  async function* joinChunks(chunks: AsyncIterable<string>): AsyncGenerator<string> {
    let pending = '';
    for await (const chunk of chunks) {
      pending += chunk;
      if (chunk.includes('\n') || (lineEnd === 'any' && chunk.includes('\r'))) {
        yield pending;
        pending = '';
      }
      if (pending.length > maxLength) throw tooLong(file, maxLength);
    }
    yield `${pending}\n`;
  }
  const checked = (line: string): string => {
    if (line.length > maxLength) throw tooLong(file, maxLength);
    return line;
  };
  try {
    yield* pipeline(
      bytesOf(file),
      toText,
      joinChunks,
      split(SEPARATORS[lineEnd], checked),
      // Iterating the stream throws its errors.
      () => undefined,
    );
  } catch (error) {
    throw unreadable(file, error);
  }
}

/** The lines of a text file, plain or gzipped, that are not blank. */
export async function* readLines(file: string): AsyncGenerator<{ text: string; number: number }> {
  const lineEnd = await lineEndOf(file, MAX_LINE_CHARACTERS);
  let number = 0;
  for await (const line of splitLines(file, lineEnd, MAX_LINE_CHARACTERS, decode)) {
    number++;
    // Trimming also drops the byte order mark of a file that was joined on with `cat`.
    const text = line.trim();
    if (text) yield { text, number };
  }
}

const bytesOfLine = (line: string): Buffer =>
  Buffer.from(line.replace(/^\xef\xbb\xbf|\r$/g, ''), 'latin1');

/** As `readLines`, but yields untrimmed bytes: in TSV a tab at either end marks a field. */
export async function* readMessages(
  file: string,
  lineEnd: LineEnd,
): AsyncGenerator<{ value: Buffer; hasLineEnd: boolean }> {
  let previous = '';
  for await (const line of splitLines(file, lineEnd, MAX_MESSAGE_BYTES, decodeBytewise)) {
    if (previous.trim()) yield { value: bytesOfLine(previous), hasLineEnd: true };
    previous = line;
  }
  if (previous.trim()) yield { value: bytesOfLine(previous), hasLineEnd: false };
}
