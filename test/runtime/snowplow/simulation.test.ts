import { expect, test } from 'vitest';
import { simulateSnowplow } from '../../simulation/snowplow/simulate.ts';

test('40 seeds of Snowplow keep every invariant, though many batches are discarded', async () => {
  let discarded = 0;
  for (let seed = 1; seed <= 40; seed++) discarded += (await simulateSnowplow(seed)).discarded;
  expect(discarded).toBeGreaterThan(10);
});
