import { z } from 'zod';
import {
  type ConfigProblem,
  lenient,
  lenientList,
  type RawConfig,
  repeats,
} from '../../config/problems.ts';
import { STANDARD_COLUMNS } from './config.ts';

const entriesSchema = lenientList(
  z.object({
    dataset: lenient(z.string()),
    topics: lenientList(
      z.object({
        table: lenient(z.string()),
        columns: lenientList(z.object({ name: z.string() })),
      }),
    ),
  }),
);

export function* historyProblems(data: RawConfig): Generator<ConfigProblem> {
  const history = entriesSchema.parse(data.history);
  const message = 'is used twice; choose another';
  for (const at of repeats(history.map((entry) => entry?.dataset))) {
    yield { path: ['history', at, 'dataset'], message };
  }
  for (const [index, entry] of history.entries()) {
    if (!entry) continue;
    const topics = ['history', index, 'topics'];
    for (const at of repeats(entry.topics.map((topic) => topic?.table?.toLowerCase()))) {
      yield { path: [...topics, at, 'table'], message };
    }
    const standard = Object.keys(STANDARD_COLUMNS);
    for (const [place, topic] of entry.topics.entries()) {
      const names = topic?.columns.map((column) => column?.name.toLowerCase()) ?? [];
      for (const at of repeats([...standard, ...names])) {
        const message = 'is a column of the table already; choose another name';
        yield { path: [...topics, place, 'columns', at - standard.length, 'name'], message };
      }
    }
  }
}
