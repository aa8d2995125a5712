export const malformed = (): Error => new Error('a record batch is malformed');

const EMPTY: Buffer = Buffer.alloc(0);
/** A further byte of a varint at this scale could pass 2^53. */
const INEXACT_SCALE = 2 ** 48;

/** Reads Kafka's values from a socket's chunks. Only a value that spans two chunks is copied. */
export class Cursor {
  readonly #chunks: readonly Buffer[];
  #nextChunk = 0;
  #chunk = EMPTY;
  #at = 0;

  constructor(chunks: readonly Buffer[]) {
    this.#chunks = chunks;
  }

  #advance(): void {
    const chunk = this.#chunks[this.#nextChunk++];
    if (!chunk) throw malformed();
    this.#chunk = chunk;
    this.#at = 0;
  }

  byte(): number {
    while (this.#at === this.#chunk.length) this.#advance();
    return this.#chunk[this.#at++] ?? 0;
  }

  /** The next `length` bytes, as views of their chunks. */
  pieces(length: number): Buffer[] {
    const pieces: Buffer[] = [];
    for (let left = length; left > 0; ) {
      if (this.#at === this.#chunk.length) this.#advance();
      const piece = this.#chunk.subarray(this.#at, this.#at + left);
      pieces.push(piece);
      this.#at += piece.length;
      left -= piece.length;
    }
    return pieces;
  }

  take(length: number): Buffer {
    if (length < 0) throw malformed();
    if (this.#at + length > this.#chunk.length) return Buffer.concat(this.pieces(length));
    this.#at += length;
    return this.#chunk.subarray(this.#at - length, this.#at);
  }

  /** A zigzag varint, whose lowest bit is its sign. A bigint only if it is very large. */
  long(): number | bigint {
    let byte = this.byte();
    const isNegative = (byte & 1) === 1;
    let size = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f; scale *= 128) {
      if (scale === INEXACT_SCALE) return this.#restOfLong(size, isNegative);
      byte = this.byte();
      size += (byte & 0x7f) * scale;
    }
    return isNegative ? -size - 1 : size;
  }

  #restOfLong(start: number, isNegative: boolean): bigint {
    let size = BigInt(start);
    for (let scale = BigInt(INEXACT_SCALE), byte = 0x80; byte > 0x7f; scale *= 128n) {
      byte = this.byte();
      size += BigInt(byte & 0x7f) * scale;
    }
    return isNegative ? -size - 1n : size;
  }

  integer(): number {
    const value = this.long();
    if (typeof value !== 'number') throw malformed();
    return value;
  }

  /** Bytes that follow their length. */
  bytes(): Buffer | null {
    const length = this.integer();
    return length === -1 ? null : this.take(length);
  }
}
