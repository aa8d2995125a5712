import { z } from 'zod';

/**
 * Adds the schema's default for each key that `checked` lacks, at any depth. Parsing would not do,
 * since `checked` is a schema's output, in which a duration, for one, is a number already.
 */
export function withDefaults(schema: z.core.$ZodType, checked: unknown): unknown {
  if (checked === undefined) return z.safeParse(schema, undefined).data;
  if (
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodPrefault
  ) {
    return withDefaults(schema.unwrap(), checked);
  }
  if (schema instanceof z.ZodArray && Array.isArray(checked)) {
    return checked.map((item) => withDefaults(schema.element, item));
  }
  if (!(schema instanceof z.ZodObject) || typeof checked !== 'object' || checked === null)
    return checked;
  const given = new Map(Object.entries(checked));
  for (const [key, inner] of Object.entries<z.core.$ZodType>(schema.shape)) {
    const value = withDefaults(inner, given.get(key));
    if (value !== undefined) given.set(key, value);
  }
  return Object.fromEntries(given);
}
