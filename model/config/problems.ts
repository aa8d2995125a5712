import { z } from 'zod';

/** A config as it was written, before any check. */
export type RawConfig = Readonly<Record<string, unknown>>;

export interface ConfigProblem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
  /** Set where the key is at fault, so that its value, perhaps a secret, is not printed. */
  readonly aboutKey?: true;
}

/** Reads a value if it is well-formed, so that a rule's problems are reported beside the schema's. */
export const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
export const lenientList = <T extends z.ZodType>(item: T) => z.array(lenient(item)).catch([]);

/** The positions of values that stand earlier in the list too. */
export function repeats(values: readonly (string | undefined)[]): number[] {
  return values.flatMap((value, at) =>
    value !== undefined && values.indexOf(value) < at ? [at] : [],
  );
}
