const FIRST_CHUNK_BYTES = 16 * 1024;
const CHUNK_BYTES = 2 * 1024 ** 2;

/** Collects a file's lines as bytes, off the JavaScript heap and with one copy of each. */
export class LineBuffer {
  readonly #chunks: Buffer[] = [];
  #last = Buffer.alloc(0);
  #used = 0;

  /** Returns the line's size in bytes. */
  add(line: string): number {
    // A character has at most three bytes, so most lines need no count.
    const room = this.#last.length - this.#used;
    if (line.length * 3 > room) {
      const needed = Buffer.byteLength(line);
      if (needed > room) this.#startChunk(needed);
    }
    const bytes = this.#last.write(line, this.#used);
    this.#used += bytes;
    return bytes;
  }

  #startChunk(needed: number): void {
    const size = Math.min(CHUNK_BYTES, Math.max(FIRST_CHUNK_BYTES, 2 * this.#last.length));
    if (this.#used > 0) this.#chunks.push(this.#last.subarray(0, this.#used));
    this.#last = Buffer.allocUnsafeSlow(Math.max(size, needed));
    this.#used = 0;
  }

  /** Hands over all that was added, and keeps none of it. */
  take(): Buffer[] {
    const chunks = [...this.#chunks.splice(0), this.#last.subarray(0, this.#used)];
    this.#last = Buffer.alloc(0);
    this.#used = 0;
    return chunks;
  }
}
