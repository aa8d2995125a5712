import { expect, test } from 'vitest';
import { gapsIn } from '../../cli/report/missing-days.ts';
import { worstFirst } from '../../cli/report/ranking.ts';
import { prose } from '../../cli/report/text.ts';
import { problemWith, sliceOn, statusWith, streamWith } from '../support/statuses.ts';

test('the worst pipeline comes first, and only GA4 has missing days', () => {
  const streams = [streamWith({ slices: ['2026-03-01', '2026-03-03'].map(sliceOn) })];
  const ranked = worstFirst([
    statusWith({ name: 'retired', retired: true }),
    statusWith({ name: 'quiet topic', kind: 'history', streams }),
    statusWith({ name: 'paused', paused: true }),
    statusWith({ name: 'gap', streams }),
    statusWith({ name: 'stale', stale: true }),
    statusWith({ name: 'one day', problems: [problemWith({ slice: 'daily/2026-03-01' })] }),
    statusWith({ name: 'unreadable', streams: [], problems: [problemWith()] }),
  ]);
  expect(ranked.map(({ status, condition }) => `${status.name}: ${condition}`)).toEqual([
    'unreadable: failing',
    'one day: failing',
    'stale: attention',
    'gap: incomplete',
    'paused: paused',
    'quiet topic: healthy',
    'retired: retired',
  ]);
});

test('a gap in intraday that the daily export fills leaves a property healthy', () => {
  const streams = [
    streamWith({ slices: [sliceOn('2026-03-02')] }),
    streamWith({ name: 'intraday', slices: ['2026-03-01', '2026-03-03'].map(sliceOn) }),
  ];
  expect(worstFirst([statusWith({ streams })])).toMatchObject([{ condition: 'healthy' }]);
});

test('a day is missing if it lies between loaded days and nothing waits for it', () => {
  const waiting = (date) => ({ ...sliceOn(date), state: 'waiting', loadedAt: null });
  const slices = [
    waiting('2026-01-01'),
    sliceOn('2026-02-26'),
    waiting('2026-03-02'),
    sliceOn('2026-03-03'),
    waiting('2026-03-09'),
  ];
  expect(gapsIn(slices)).toEqual([{ from: '2026-02-27', to: '2026-03-01', days: 3 }]);
  expect(gapsIn([waiting('2026-01-01'), waiting('2026-03-09')])).toEqual([]);
});

test('backticks become code and times become readable, while values and markup stay text', () => {
  const at = '2026-03-09T07:05:00.000Z';
  expect(prose(`<b> \`firn <i> ${at}\` since ${at}, not "${at}"`).markup).toBe(
    `&lt;b&gt; <code>firn &lt;i&gt; ${at}</code> since <time datetime="${at}">9 Mar 2026, 07:05 UTC</time>, not &quot;${at}&quot;`,
  );
});
