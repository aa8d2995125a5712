import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import type { Status, StreamStatus } from '../../runtime/core/pipeline.ts';
import { formatCount } from './output.ts';

// The words that the terminal and the HTML report share.

export const waitsForQuota = (until: string | null | undefined) =>
  until && `older days wait for extract quota, until ${until} at least`;

export function headline(status: Status): string {
  const { retired, paused, stale, pipeState, checkedAt, quotaRetryAt, runtimeVersion } = status;
  return [
    retired && 'retired',
    paused && 'paused',
    stale && 'stale',
    waitsForQuota(quotaRetryAt),
    pipeState && pipeState !== 'RUNNING' && `pipe ${pipeState}`,
    checkedAt ? `checked ${checkedAt}` : 'not checked yet',
    `runtime version ${runtimeVersion ?? 'unknown'}`,
  ]
    .filter(Boolean)
    .join(', ');
}

export const STREAM_COLUMNS = [
  'stream',
  'sink',
  'rows',
  'loaded',
  'newest',
  'lag',
  'cursor',
  'billed',
];

const lagOf = ({ lagMs, behind }: StreamStatus): string =>
  [
    lagMs !== null && prettyMs(lagMs, { unitCount: 2, secondsDecimalDigits: 0 }),
    behind && `${formatCount(behind, 'offset')} behind`,
  ]
    .filter(Boolean)
    .join(', ') || '-';

export const streamRow = (stream: StreamStatus): string[] => [
  stream.name,
  stream.sink,
  formatCount(stream.rows),
  formatCount(stream.loaded) + (stream.waiting > 0 ? `, ${formatCount(stream.waiting)} to go` : ''),
  stream.newestDate ?? '-',
  lagOf(stream),
  stream.cursor ?? '-',
  prettyBytes(stream.bytesBilled, { binary: true }),
];

/** What a stream has not loaded. */
export const unloadedLines = (streams: readonly StreamStatus[]): string[] =>
  streams
    .flatMap(({ name, deadLetters, badRows, rejected, lost }) => [
      deadLetters &&
        `${name} has ${formatCount(deadLetters, 'dead letter')}; \`firn replay\` tries them again`,
      badRows && `${name} has ${formatCount(badRows, 'bad row')}, under bad-rows/ in its bucket`,
      rejected &&
        `Snowflake rejected ${formatCount(rejected, 'row')} of ${name}; their batches are under rejected/`,
      lost && `${name} lost ${formatCount(lost, 'offset')} to retention before they were read`,
    ])
    .filter((line) => typeof line === 'string');

/** What a stream has left out as its config asks, which is no fault. */
export const leftOutLines = (streams: readonly StreamStatus[]): string[] =>
  streams
    .flatMap(({ name, filtered, unfit }) => [
      filtered && `the filter of ${name} has left out ${formatCount(filtered, 'event')}`,
      unfit &&
        `${formatCount(unfit, 'value')} of ${name} did not fit a column from its schema; see payload`,
    ])
    .filter((line) => typeof line === 'string');
