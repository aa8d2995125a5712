import { existsSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { FirnError, messageOf } from '../../../core/errors.ts';
import { type Field, fieldsOf } from '../../../ports/source.ts';
import { decodeFile } from '../files/lines.ts';

const declaredField = z.object({
  name: z.string(),
  type: z.string().toUpperCase(),
  mode: z.string().toUpperCase().optional(),
  precision: z.coerce.string().optional(),
  scale: z.coerce.string().optional(),
  get fields() {
    return z.array(declaredField).optional();
  },
});

/** Reads a file that holds the output of `bq show --schema`. Undefined if there is none. */
export function declaredFields(file: string): Field[] | undefined {
  if (!existsSync(file)) return undefined;
  try {
    return fieldsOf(z.array(declaredField).parse(JSON.parse(decodeFile(readFileSync(file)))));
  } catch (error) {
    const cause =
      error instanceof z.ZodError ? 'not a list of fields with name and type' : messageOf(error);
    throw new FirnError(
      'bad-data',
      `${file}: ${cause}`,
      'make it readable, with the output of `bq show --schema` in it',
    );
  }
}
