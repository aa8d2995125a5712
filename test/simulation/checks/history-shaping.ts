import assert from 'node:assert/strict';
import { eventsFileOf } from '../../../runtime/history/files.ts';

/** In each excluded field, and in each event that is filtered out or cannot be read. */
export const PRIVATE = 'ann@example.com';

/** Nothing private is stored or logged, and each filtered event is counted once. */
export function checkShaping({ archive, stateBucket, logged }, { filtered, deleted }) {
  const stored = [...archive.files.values(), ...stateBucket.objects.values(), ...logged];
  assert(!JSON.stringify(stored).includes(PRIVATE), 'an excluded field is stored or logged');
  const counted = [...archive.files.values()]
    .filter(({ name }) => name.startsWith('events/'))
    .reduce((sum, file) => sum + eventsFileOf(file).filtered, 0);
  const due = filtered.filter((n) => !deleted.has(n)).length;
  assert(counted >= due && counted <= filtered.length, `${counted} of ${due} filtered are counted`);
}

/** A reload gives every row the column that was added, and leaves the archive as it was. */
export async function checkBackfill(world) {
  const { archive, bigQuery } = world;
  const files = () => [...archive.files.values()].filter(({ name }) => !name.startsWith('swaps/'));
  // A stalled worker may have left copies, and they must be gone afterwards too.
  const lasting = files().filter(({ name }) => !name.startsWith('backfills/'));
  const before = structuredClone({ files: lasting, rows: bigQuery.rows.toSorted() });
  await world.ask((it) => it.reload({ force: false }));
  const { problems } = await world.ask((it) => it.run({ trigger: 'manual' }));
  assert.deepEqual(problems, [], 'the backfill failed');
  assert.deepEqual(
    { files: files(), rows: bigQuery.rows.toSorted() },
    before,
    'the backfill changed the rows or the archive',
  );
  const lacking = bigQuery.rows.filter((n) => bigQuery.rowOf(n).number !== `${n}`);
  assert.deepEqual(lacking, [], 'rows lack the new column');
}
