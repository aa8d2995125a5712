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
  const datasets = history.map((entry) => entry?.dataset);
  yield* repeats(datasets, (at) => ['history', at, 'dataset']);
  for (const [index, entry] of history.entries()) {
    if (!entry) continue;
    const topics = ['history', index, 'topics'];
    const tables = entry.topics.map((topic) => topic?.table?.toLowerCase());
    yield* repeats(tables, (at) => [...topics, at, 'table']);
    const standard = Object.keys(STANDARD_COLUMNS);
    for (const [place, topic] of entry.topics.entries()) {
      const names = topic?.columns.map((column) => column?.name.toLowerCase()) ?? [];
      const pathOf = (at: number) => [...topics, place, 'columns', at - standard.length, 'name'];
      const message = 'is a column of the table already; choose another name';
      yield* repeats([...standard, ...names], pathOf, message);
    }
  }
}
