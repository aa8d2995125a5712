import type { Status } from '../../runtime/core/pipeline.ts';
import { shortfallLines } from './status.ts';

/** Why a pipeline needs a person; empty if it does not. A pause and a retirement were a person's choice. */
export function reasonsForAttention(status: Status): string[] {
  const { retired, paused, stale, checkedAt, pipeState, streams, troubles } = status;
  if (retired) return [];
  return [
    ...troubles.map(
      ({ slice, state, message }) => `${state}${slice ? ` ${slice}` : ''}: ${message}`,
    ),
    stale && 'its newest rows are older than the config allows',
    checkedAt === null && !paused && troubles.length === 0 && 'it has never run',
    pipeState !== null && pipeState !== 'RUNNING' && `its pipe is ${pipeState}`,
    ...shortfallLines(streams.filter(({ hasNewShortfall }) => hasNewShortfall)),
  ].filter((reason) => reason !== false);
}
