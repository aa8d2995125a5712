import { isUtf8 } from 'node:buffer';
import { MAX_DEPTH, Mismatch, tooDeep } from './mismatch.ts';
import type { Integer } from './scalars.ts';

/** Seven bytes of a varint hold 49 bits, which a number keeps exactly. */
const NUMBER_LIMIT = 2 ** 49;
const MAX_VARINT_BYTES = 10;

/** The bytes that stand for themselves in a JSON string. */
const PLAIN = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte >= 0x20 && byte < 0x80 && byte !== 0x22 && byte !== 0x5c),
);

/**
 * Reads what Avro and Protobuf are made of. The libraries' own readers replace bad UTF-8, cut
 * varints short and trust any length, all without a word.
 */
export class ByteReader {
  readonly buffer: Buffer;
  at: number;
  end: number;
  #depth = 0;
  #latin1: string | undefined;

  constructor(buffer: Buffer, start = 0) {
    this.buffer = buffer;
    this.at = start;
    this.end = buffer.length;
  }

  fault(what: string, at = this.at): Mismatch {
    return new Mismatch(`${what}, at byte ${at}`);
  }

  /** Call it for each object or list of the JSON, and `leave` after it. */
  enter(): void {
    if (++this.#depth > MAX_DEPTH) throw tooDeep();
  }

  leave(): void {
    this.#depth--;
  }

  /** Moves past some bytes, and says where they start. */
  skip(length: Integer): number {
    const start = this.at;
    if (length < 0) throw this.fault('a length is negative');
    if (typeof length !== 'number' || length > this.end - start) throw this.fault('it is cut off');
    this.at = start + length;
    return start;
  }

  byte(): number {
    if (this.at >= this.end) throw this.fault('it is cut off');
    return this.buffer[this.at++] ?? 0;
  }

  bytes(length: Integer): Buffer {
    return this.buffer.subarray(this.skip(length), this.at);
  }

  float(): number {
    return this.buffer.readFloatLE(this.skip(4));
  }

  double(): number {
    return this.buffer.readDoubleLE(this.skip(8));
  }

  varint(): Integer {
    let byte = this.byte();
    if (byte < 0x80) return byte;
    let value = byte & 0x7f;
    for (let unit = 0x80; unit < NUMBER_LIMIT; unit *= 0x80) {
      byte = this.byte();
      value += (byte & 0x7f) * unit;
      if (byte < 0x80) return value;
    }
    let high = 0;
    for (let count = 7, shift = 0; count < MAX_VARINT_BYTES; count++, shift += 7) {
      byte = this.byte();
      high |= (byte & 0x7f) << shift;
      if (byte >= 0x80) continue;
      if (high >= 2 ** 15) break;
      return high < 2 ** 4 ? high * NUMBER_LIMIT + value : (BigInt(high) << 49n) + BigInt(value);
    }
    throw this.fault('an integer has over 64 bits');
  }

  zigzag(): Integer {
    const value = this.varint();
    if (typeof value !== 'number') return (value >> 1n) ^ -(value & 1n);
    if (value < 2 ** 31) return (value >> 1) ^ -(value & 1);
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  stringJson(length: Integer): string {
    const start = this.skip(length);
    const { buffer, at: end } = this;
    let at = start;
    while (at < end && PLAIN[buffer[at] ?? 0] === 1) at++;
    if (at < end) return JSON.stringify(this.#utf8(start, end));
    // One call into Node for the whole message is much faster than one for each string.
    this.#latin1 ??= buffer.toString('latin1');
    return `"${this.#latin1.slice(start, end)}"`;
  }

  #utf8(start: number, end: number): string {
    const text = this.buffer.toString('utf8', start, end);
    if (text.includes('\ufffd') && !isUtf8(this.buffer.subarray(start, end)))
      throw this.fault('a string is not UTF-8', start);
    return text;
  }
}
