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

/** A problem for each value that stands earlier in the list too. `pathOf` places a position. */
export const repeats = (
  values: readonly (string | undefined)[],
  pathOf: (at: number) => ConfigProblem['path'],
  message = 'is used twice; choose another',
): ConfigProblem[] =>
  values.flatMap((value, at) =>
    value !== undefined && values.indexOf(value) < at ? [{ path: pathOf(at), message }] : [],
  );
