import assert from 'node:assert/strict';

export const asMultiset = (values) => values.toSorted((a, b) => a - b).join();

/** The versions that a slice has had in the source, as [edition, rows], if they equal `values`. */
function versionsEqualTo(editions, values) {
  const wanted = asMultiset(values);
  return editions.flatMap(({ rows, written }, edition) => {
    const whole = values.length >= written && values.length <= rows.length;
    const prefix = () => rows.slice(0, values.length).map(({ value }) => value);
    return whole && asMultiset(prefix()) === wanted ? [[edition, values.length]] : [];
  });
}

/** A reader who queries after every commit: it sees whole versions only, and never an older one. */
export function watchVersions({ dataset, warehouse }) {
  const seen = new Map();
  return async (changed) => {
    const slices = await warehouse.slices();
    for (const slice of changed ?? new Set([...slices.keys(), ...seen.keys()])) {
      const values = slices.get(slice) ?? [];
      const versions = versionsEqualTo(dataset.editions.get(slice), values);
      assert(versions.length > 0, `a reader sees no whole version of ${slice}: ${values}`);
      const [lastEdition, lastRows] = seen.get(slice) ?? [0, 0];
      const current = versions.find(
        ([edition, rows]) => edition > lastEdition || (edition === lastEdition && rows >= lastRows),
      );
      assert(current, `${slice} went back to an older version: ${values}`);
      seen.set(slice, current);
    }
  };
}
