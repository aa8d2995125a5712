import { z } from 'zod';
import {
  type ConfigProblem,
  lenient,
  lenientList,
  type RawConfig,
  repeats,
} from '../../config/problems.ts';
import type { Config } from '../../config/schema.ts';
import { retentionPeriod } from '../../privacy/retention.ts';
import { STANDARD_COLUMNS, staysEmpty } from './columns.ts';
import { topicSchema } from './config.ts';
import { approximateDays } from './retention.ts';
import { topicProblems } from './topic-rules.ts';

const entriesSchema = lenientList(
  z.object({
    dataset: lenient(z.string()),
    retention: z.unknown().optional(),
    archiveRetention: lenient(retentionPeriod),
    topics: lenientList(
      z.object({
        table: lenient(z.string()),
        columns: lenientList(z.object({ name: z.string() })),
      }),
    ),
  }),
);

const wholeTopicsSchema = lenientList(
  z.object({ schemaRegistry: z.unknown().optional(), topics: lenientList(topicSchema) }),
);

function* wholeTopicProblems(data: RawConfig): Generator<ConfigProblem> {
  for (const [index, entry] of wholeTopicsSchema.parse(data.history).entries()) {
    for (const [place, topic] of entry?.topics.entries() ?? []) {
      if (!topic) continue;
      const path = ['history', index, 'topics', place];
      for (const problem of topicProblems(topic))
        yield { ...problem, path: [...path, ...problem.path] };
      if (entry?.schemaRegistry) continue;
      const message = "needs a registry; set the pipeline's schemaRegistry.url";
      if (topic.keyFormat === 'registry') yield { path: [...path, 'keyFormat'], message };
      // Debezium's JSON may carry its schema in each message.
      if (topic.columnsFromSchema && !topic.envelope)
        yield { path: [...path, 'columnsFromSchema'], message };
    }
  }
}

/** A reload rebuilds a table from the archive, which must therefore have all that the table keeps. */
function archiveRetentionProblem(archive: string, retention: unknown): string | undefined {
  if (retention === undefined)
    return `needs retention too, since a reload rebuilds the tables from the archive; set retention to ${archive} or less`;
  const tables = retentionPeriod.safeParse(retention).data;
  if (!tables || approximateDays(archive) >= approximateDays(tables)) return undefined;
  return `is shorter than retention, and a reload rebuilds the tables from the archive; use ${tables} or more, or shorten retention`;
}

export function* historyProblems(data: RawConfig): Generator<ConfigProblem> {
  const history = entriesSchema.parse(data.history);
  const datasets = history.map((entry) => entry?.dataset);
  yield* repeats(datasets, (at) => ['history', at, 'dataset']);
  yield* wholeTopicProblems(data);
  for (const [index, entry] of history.entries()) {
    if (!entry) continue;
    const { archiveRetention, retention } = entry;
    const problem = archiveRetention && archiveRetentionProblem(archiveRetention, retention);
    if (problem) yield { path: ['history', index, 'archiveRetention'], message: problem };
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

export const historyWarnings = ({ history }: Config): string[] =>
  history
    .flatMap(({ topics }) => topics)
    .flatMap((topic) =>
      topic.columns
        .filter((column) => staysEmpty(topic, column))
        .map(
          ({ name }) =>
            `${topic.table}.${name} stays empty, since its field is left out or hashed; a STRING column can hold a hash`,
        ),
    );
