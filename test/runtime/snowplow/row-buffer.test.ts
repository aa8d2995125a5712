import fc from 'fast-check';
import { expect, test } from 'vitest';
import { batchSlots } from '../../../runtime/snowplow/batch-slots.ts';
import { RowBuffer } from '../../../runtime/snowplow/row-buffer.ts';
import { range } from '../../support/world.ts';

test('a buffer that is used again holds just the rows of its last batch, in any script', () => {
  const batch = fc.array(fc.string({ unit: fc.constantFrom('a', 'ö', '€', '𝄞') }));
  fc.assert(
    fc.property(fc.array(batch, { minLength: 1 }), (batches) => {
      const buffer = new RowBuffer();
      for (const rows of batches) {
        buffer.clear();
        for (const row of rows) buffer.add(row);
        expect(buffer.rows.toString()).toBe(rows.join(''));
      }
    }),
    { seed: 7 },
  );
});

test('batches at work never share a buffer, and one that fails gives its buffer back', async () => {
  const withSlot = batchSlots(3);
  const [seen, inUse] = [new Set(), new Set()];
  const outcomes = await Promise.allSettled(
    range(20).map((n) =>
      withSlot(async (buffer) => {
        if (inUse.has(buffer)) throw new Error('shared');
        seen.add(buffer);
        inUse.add(buffer);
        for (const _ of range(n % 4)) await Promise.resolve();
        inUse.delete(buffer);
        if (n === 5) throw new Error('failed');
      }),
    ),
  );
  expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual(['failed']);
  expect(seen.size).toBe(3);
});
