import type { Status } from '../../runtime/core/pipeline.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { isUnreadable, readStatuses } from '../statuses.ts';
import { reasonsForAttention } from '../text/attention.ts';
import { formatTable, print, problemLines, warn } from '../text/output.ts';
import { reloadLine } from '../text/reload.ts';
import { retentionLine } from '../text/retention.ts';
import {
  headline,
  leftOutLines,
  STREAM_COLUMNS,
  streamRow,
  unloadedLines,
} from '../text/status.ts';
import { versionWarnings } from '../text/version.ts';

function describe(status: Status & { name: string }) {
  const { name, streams, erasures = [], retention = [], reloads, problems } = status;
  if (isUnreadable(status)) return [`${name}: cannot be read`, ...problemLines(problems)];
  return [
    `${name}: ${headline(status)}`,
    formatTable(STREAM_COLUMNS, streams.map(streamRow)).replace(/^/gm, '  '),
    ...[...unloadedLines(streams), ...leftOutLines(streams)].map((line) => `  ${line}`),
    ...erasures.map(({ id, requestedAt }) => `  erasure ${id}: open since ${requestedAt}`),
    ...retention.map((it) => `  ${retentionLine(it)}`),
    ...reloads.map((reload) => `  ${reloadLine(reload)}`),
    ...problemLines(problems),
  ];
}

export default async function status(
  options: GlobalOptions & { check?: boolean },
  name?: string,
): Promise<ExitStatus> {
  const statuses = (await readStatuses(options, name)).map((it) => ({
    ...it,
    attention: reasonsForAttention(it),
  }));
  const reasons = statuses.flatMap((it) => it.attention.map((reason) => `  ${it.name}: ${reason}`));
  const verdict =
    reasons.length > 0 ? ['', 'These need a person:', ...reasons] : ['', 'Nothing needs a person.'];
  print(options, statuses, () => [
    ...(statuses.length > 0 ? statuses.flatMap(describe) : ['no pipelines']),
    ...(options.check ? verdict : []),
  ]);
  warn(versionWarnings(statuses, options));
  return statuses.some(isUnreadable) || (options.check && reasons.length > 0) ? 1 : 0;
}
