import { UsageError } from '../../model/errors.ts';
import type { MigratedTable, MigrationStep } from '../../runtime/core/capabilities.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { forEachPipeline } from '../pipelines.ts';
import { formatCount, print } from '../text/output.ts';

function describe(
  { table, fault, copy, inSource, incomplete, differing }: MigratedTable,
  applied: boolean,
) {
  if (fault) return [`${table}: not read (${fault.message.split('\n')[0]})`, `  ${fault.remedy}`];
  const rows = copy.reduce((total, day) => total + day.rows, 0);
  const span = copy.length > 0 ? ` (${copy[0]?.date} to ${copy.at(-1)?.date})` : '';
  return [
    `${table}: ${formatCount(copy.length, 'day')}, ${formatCount(rows, 'row')} ${applied ? 'copied' : 'to copy'}${span}; Firn loads ${formatCount(inSource, 'day')} from BigQuery`,
    ...(incomplete.length > 0
      ? [`  left, because the connector never completed them: ${incomplete.join(', ')}`]
      : []),
    ...differing.map(
      ({ date, theirs, ours }) =>
        `  ${date}: the connector has ${formatCount(theirs, 'row')}, and Firn ${formatCount(ours)}`,
    ),
  ];
}

const describeStep = ({ difference, sql, forOwner }: MigrationStep): string[] => [
  difference,
  ...sql.map((statement) => `  ${statement};${forOwner ? " -- for the table's owner to run" : ''}`),
  '',
];

export default async function migrate(
  options: GlobalOptions & { from?: string; apply?: boolean },
  name: string,
): Promise<ExitStatus> {
  const apply = options.apply ?? false;
  const results = await forEachPipeline(options, { name }, (pipeline) => {
    if (pipeline.migrate) return pipeline.migrate({ from: options.from, apply });
    throw new UsageError(
      `${name} has nothing to migrate; its first run loads all that its source has`,
    );
  });
  const tables = results.flatMap((result) => result.tables);
  const steps = results.flatMap((result) => result.steps ?? []);
  print(options, results, () => [
    ...tables.flatMap((table) => describe(table, apply)),
    ...steps.flatMap(describeStep),
    ...(apply
      ? []
      : [`Nothing was changed; --apply ${steps.length > 0 ? 'runs this' : 'copies'}.`]),
    ...(apply && steps.length > 0 ? ['Applied.'] : []),
  ]);
  const noneRead = tables.length > 0 && tables.every(({ fault }) => fault);
  return noneRead || tables.some(({ differing }) => differing.length > 0) ? 1 : 0;
}
