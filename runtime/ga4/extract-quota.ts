import pLimit from 'p-limit';
import type { Ga4Property } from '../../model/kinds/ga4/settings.ts';
import { DAY_MS, MINUTE_MS, WAKE_MINUTES } from '../../model/time.ts';
import type { Clock } from '../core/clock.ts';
import type { Bucket } from '../ports/bucket.ts';
import type { PlannedLoad } from '../staged/run.ts';
import { isRecent } from './batches.ts';

/** What BigQuery lets a project extract in a day. */
export const EXTRACT_QUOTA = { jobs: 100_000, bytes: 50 * 1024 ** 4 };
const MAX_OVERSHOOT = 0.1;
const MAX_PROPERTIES_AT_START = 200;
const STARTUP_WINDOW_MS = (WAKE_MINUTES + 1) * MINUTE_MS;
const MEASURES = ['jobs', 'bytes'] as const;
const PREFIX = 'extracts/1/';

type Amount = Readonly<Record<(typeof MEASURES)[number], number>>;

/** A claim on the quota: an empty object whose name says all, so one listing shows every claim. */
interface Claim extends Amount {
  readonly name: string;
  readonly at: number;
  readonly property: string;
  readonly wantsMore: boolean;
}

function parseClaim(name: string): Claim {
  const [at, property = '', jobs, bytes, more] = name.slice(PREFIX.length).split('_');
  return {
    name,
    property,
    at: Number(at),
    jobs: Number(jobs),
    bytes: Number(bytes),
    wantsMore: more === 'more',
  };
}

const total = (all: readonly Amount[]): Amount => ({
  jobs: all.reduce((sum, { jobs }) => sum + jobs, 0),
  bytes: all.reduce((sum, { bytes }) => sum + bytes, 0),
});

/** What is left of the budget, and of an equal share among the properties that want more. */
function allowance(claims: readonly Claim[], property: string, budget: Amount): Amount {
  const latest = new Map(claims.map((claim) => [claim.property, claim.wantsMore]));
  latest.set(property, true);
  const competitors = [...latest.values()].filter(Boolean).length;
  const used = total(claims);
  const usedByProperty = total(claims.filter((claim) => claim.property === property));
  const byFinished = total(claims.filter((claim) => !latest.get(claim.property)));
  const [jobs = 0, bytes = 0] = MEASURES.map((it) =>
    Math.min(
      budget[it] - used[it],
      (budget[it] - byFinished[it]) / competitors - usedByProperty[it],
    ),
  );
  return { jobs, bytes };
}

/** Shares a part of the daily quota among a deployment's backfills, saving the rest for new days. */
export function extractQuotaLimiter(
  { property, deployment }: Ga4Property,
  { stateBucket, clock }: { stateBucket: Bucket; clock: Clock },
  quota: Amount,
) {
  const share = deployment.google.backfillShare;
  const budget = { jobs: quota.jobs * share, bytes: quota.bytes * share };
  return async (batch: readonly PlannedLoad[], isLast: boolean): Promise<PlannedLoad[]> => {
    const now = clock.now();
    const backfill = batch.filter((step) => step.read.by === 'extract' && !isRecent(step, now));
    if (backfill.length === 0) return [...batch];

    const claim = async (steps: readonly PlannedLoad[], wantsMore: boolean) => {
      const { jobs, bytes } = total(
        steps.map(({ version }) => ({ jobs: 1, bytes: version.bytes })),
      );
      const name = PREFIX + [now, property, jobs, bytes, wantsMore ? 'more' : 'done'].join('_');
      await stateBucket.write(name, '', undefined);
      return name;
    };
    // Claimed before it is checked, so that of two concurrent claims at least one sees the other.
    const batchClaim = await claim(backfill, !isLast);
    const listOthers = async () =>
      (await stateBucket.list(PREFIX))
        .filter(({ name }) => name !== batchClaim)
        .map(({ name }) => parseClaim(name));
    const liveOf = (all: readonly Claim[]) =>
      all.filter(({ at }) => now - at < DAY_MS).sort((a, b) => a.at - b.at);
    let claims = await listOthers();
    // After a deploy, an early property takes only a small share until all others have woken.
    const startupLeftMs = (liveOf(claims)[0]?.at ?? now) + STARTUP_WINDOW_MS - now;
    const earlier = liveOf(claims).filter((it) => it.property === property);
    const claimed = total([parseClaim(batchClaim), ...earlier]);
    const isLarge = MEASURES.some((it) => claimed[it] > budget[it] / MAX_PROPERTIES_AT_START);
    if (startupLeftMs > 0 && isLarge) {
      await clock.sleep(startupLeftMs);
      claims = await listOthers();
    }
    const live = liveOf(claims);
    const left = allowance(live, property, budget);
    // A table larger than a share would never load, so a day's first may exceed the budget a little.
    const isFirst = !live.some((it) => it.property === property && it.jobs > 0);
    const forFirst = isFirst ? budget.bytes + quota.bytes * MAX_OVERSHOOT - total(live).bytes : 0;
    let bytes = 0;
    const granted = backfill.filter(({ version }, at) => {
      bytes += version.bytes;
      return at + 1 <= left.jobs && (bytes <= left.bytes || (at === 0 && bytes <= forFirst));
    });
    if (granted.length < backfill.length) {
      await claim(granted, true);
      await stateBucket.delete(batchClaim);
    }

    // Others' expired claims are left a day longer, so that hundreds do not delete the same ones.
    const expired = claims.filter(
      (it) => now - it.at > (it.property === property ? 1 : 2) * DAY_MS,
    );
    await pLimit(8).map(expired.slice(0, 100), ({ name }) => stateBucket.delete(name));
    return batch.filter((step) => !backfill.includes(step) || granted.includes(step));
  };
}
