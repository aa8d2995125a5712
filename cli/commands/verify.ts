import type { DateRange, Verification } from '../../runtime/core/capabilities.ts';
import { dateRangeOf } from '../../runtime/core/date-range.ts';
import { notCompared } from '../../runtime/core/reports.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { forEachPipeline } from '../pipelines.ts';
import { formatCount, formatTable, print } from '../text/output.ts';

function describe(result: Verification & { name: string }) {
  const { name, compared, differences, repair, skipped, suppressed, filtered } = result;
  if (compared === 0 && differences.length === 0) {
    return [
      `${name}: nothing was compared, since ${skipped ?? 'neither its source nor its sinks have a day to compare'}`,
    ];
  }
  if (differences.length === 0) {
    const erased = suppressed
      ? `; ${formatCount(suppressed, 'row')} of erased people left out`
      : '';
    const leftOut = filtered ? `; ${formatCount(filtered, 'event')} filtered out` : erased;
    return [`${name}: ${formatCount(compared, 'slice')} compared, no difference${leftOut}`];
  }
  const rows = differences.map(({ slice, sourceRows, sinkRows, problem, repairable, expired }) => [
    slice,
    sourceRows === null ? '-' : formatCount(sourceRows),
    formatCount(sinkRows),
    repairable || problem.startsWith('not compared')
      ? problem
      : `${problem}; ${expired ? 'the day has expired' : 'the source no longer has the table'}`,
  ]);
  const next = repair
    ? `reload ${repair.id} requested; the next run carries it out`
    : differences.some(({ repairable }) => repairable) &&
      '--repair requests a reload of those that the source has';
  return [
    `${name}: ${formatCount(compared, 'slice')} compared, ${formatCount(differences.length, 'difference')}`,
    formatTable(['slice', 'source', 'sink', 'problem'], rows).replace(/^/gm, '  '),
    ...(next ? [`  ${next}`] : []),
  ];
}

export default async function verify(
  options: GlobalOptions & DateRange & { repair?: boolean },
  name?: string,
): Promise<ExitStatus> {
  const range = dateRangeOf(options);
  const results = await forEachPipeline(
    options,
    { name },
    async (it) =>
      it.verify?.({ ...range, repair: options.repair ?? false }) ??
      notCompared('its rows do not say which messages they were'),
    ({ message }) => ({
      compared: 0,
      differences: [
        {
          slice: 'all',
          problem: `not compared: ${message}`,
          sourceRows: null,
          sinkRows: 0,
          repairable: false,
        },
      ],
      repair: null,
    }),
  );
  print(options, results, () => results.flatMap(describe));
  return results.some(({ differences }) => differences.length > 0) ? 1 : 0;
}
