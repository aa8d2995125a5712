import { z } from 'zod';
import { type ConfigProblem, lenient, lenientList, type RawConfig } from '../../config/problems.ts';
import { isOwnTable, OWN_TABLE } from '../ga4/rules.ts';

const entriesSchema = lenientList(
  z.object({
    name: lenient(z.string()),
    fields: lenientList(z.string()),
    flatten: lenient(z.boolean()),
  }),
);

export function* syncProblems(data: RawConfig): Generator<ConfigProblem> {
  for (const [index, entry] of entriesSchema.parse(data.sync).entries()) {
    if (isOwnTable(entry?.name, data)) yield { path: ['sync', index, 'name'], message: OWN_TABLE };
    for (const [at, field] of entry?.flatten === false ? entry.fields.entries() : []) {
      if (!field?.includes('.')) continue;
      const message =
        'is part of a record, which flatten: false keeps whole; name the record, or flatten';
      yield { path: ['sync', index, 'fields', at], message };
    }
  }
}
