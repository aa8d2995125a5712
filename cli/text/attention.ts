import type { Status } from '../../runtime/core/pipeline.ts';
import { unloadedLines } from './status.ts';

/** Why a pipeline needs a person; empty if it does not. A pause and a retirement were a person's choice. */
export function reasonsForAttention(status: Status): string[] {
  const { retired, paused, stale, checkedAt, pipeState, streams, problems } = status;
  if (retired) return [];
  return [
    ...problems.map(
      ({ slice, state, message }) => `${state}${slice ? ` ${slice}` : ''}: ${message}`,
    ),
    stale && 'its newest rows are older than the config allows',
    checkedAt === null && !paused && problems.length === 0 && 'it has never run',
    pipeState !== null && pipeState !== 'RUNNING' && `its pipe is ${pipeState}`,
    ...unloadedLines(streams.filter(({ hasRecentUnloaded }) => hasRecentUnloaded)),
  ].filter((reason) => reason !== false);
}
