import { KINDS, type PipelineKind } from '../../model/kinds/index.ts';
import type { Status, StreamStatus } from '../../runtime/core/pipeline.ts';
import { reasonsForAttention } from '../text/attention.ts';
import { unloadedLines } from '../text/status.ts';
import { type Gap, gapsIn, missingDays } from './missing-days.ts';

export type NamedStatus = Status & { readonly kind: PipelineKind; readonly name: string };

/** The worst first. The first two are those that need a person. */
export const CONDITIONS = [
  'failing',
  'attention',
  'incomplete',
  'paused',
  'healthy',
  'retired',
] as const;
export type Condition = (typeof CONDITIONS)[number];

export interface RankedPipeline {
  readonly status: NamedStatus;
  readonly condition: Condition;
  readonly reasons: readonly string[];
}

/** A topic may well have a day without events, so only daily tables have gaps. */
export const gapsOf = ({ kind }: NamedStatus, { slices }: StreamStatus): Gap[] =>
  KINDS[kind].hasDailyTables ? gapsIn(slices) : [];

/** The daily export replaces these two, so a gap that it fills leaves no reader without rows. */
function isFilledByDaily({ streams }: Status, { name }: StreamStatus, gap: Gap): boolean {
  if (name !== 'intraday' && name !== 'fresh_daily') return false;
  const daily = streams.find((stream) => stream.name === 'daily')?.slices ?? [];
  return daily.filter(({ date }) => gap.from <= date && date <= gap.to).length === gap.days;
}

function assess(status: NamedStatus): RankedPipeline {
  const attention = reasonsForAttention(status);
  const missing = status.streams.flatMap((stream) => {
    const gaps = gapsOf(status, stream).filter((gap) => !isFilledByDaily(status, stream, gap));
    return gaps.length > 0 ? [`${stream.name} has ${missingDays(gaps)}`] : [];
  });
  const unloaded = [...missing, ...unloadedLines(status.streams)];
  const conditionOf = (): Condition => {
    if (attention.length > 0)
      return status.problems.some(({ state }) => state === 'failing') ? 'failing' : 'attention';
    if (status.retired) return 'retired';
    if (status.paused) return 'paused';
    return unloaded.length > 0 ? 'incomplete' : 'healthy';
  };
  return { status, condition: conditionOf(), reasons: [...new Set([...attention, ...unloaded])] };
}

const isDown = ({ status }: RankedPipeline): boolean =>
  status.problems.some(({ slice }) => slice === undefined);

/** Within a condition, a whole pipeline's failure comes first; equals keep the config's order. */
export const worstFirst = (statuses: readonly NamedStatus[]): RankedPipeline[] =>
  statuses
    .map(assess)
    .sort(
      (a, b) =>
        CONDITIONS.indexOf(a.condition) - CONDITIONS.indexOf(b.condition) ||
        Number(isDown(b)) - Number(isDown(a)) ||
        b.status.problems.length - a.status.problems.length,
    );
