const MAX_BYTES_PER_UTF16_UNIT = 3;

/**
 * Collects one batch's rows as bytes, and can be used again for the next. V8 starts a full
 * collection for every 64 MB of buffers that outlive a few batches, however few are still in use.
 */
export class RowBuffer {
  #bytes = Buffer.alloc(0);
  #length = 0;

  /** A view, which is overwritten after `clear`. */
  get rows(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  clear(): void {
    this.#length = 0;
  }

  add(row: string): void {
    const needed = this.#length + row.length * MAX_BYTES_PER_UTF16_UNIT;
    if (needed > this.#bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(needed, 2 * this.#bytes.length));
      this.#bytes.copy(larger, 0, 0, this.#length);
      this.#bytes = larger;
    }
    this.#length += this.#bytes.write(row, this.#length);
  }
}
