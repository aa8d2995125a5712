/** @module-tag long */

import { expect, test } from 'vitest';
import { simulateHistory } from '../../simulation/history/simulate.ts';

test('50 seeds of history keep every invariant, finish many reloads and share backlogs', async () => {
  const results = [];
  for (let seed = 1; seed <= 50; seed++) results.push(await simulateHistory(seed));
  const total = (key) => results.reduce((sum, result) => sum + result[key], 0);
  expect(total('swaps')).toBeGreaterThan(25);
  expect(total('sharedFiles')).toBeGreaterThan(100);
});
