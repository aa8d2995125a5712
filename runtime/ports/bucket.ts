export interface StoredObject {
  readonly text: string;
  readonly generation: string;
}

export interface ListedObject {
  readonly name: string;
  readonly bytes: number;
  readonly createdAt: number;
}

export interface Bucket {
  read(name: string): Promise<StoredObject | undefined>;
  /**
   * Replaces `generation`, or creates the object if that is undefined. Returns the new
   * generation, or undefined if the object was not as expected, which a retry of a write that had
   * succeeded also finds.
   */
  write(name: string, text: string, generation: string | undefined): Promise<string | undefined>;
  /** A missing object is no error. */
  delete(name: string): Promise<void>;
  list(prefix: string): Promise<ListedObject[]>;
}
