import { isScalar, isSeq, type Node, type Scalar, visit } from 'yaml';

/** A filter compares these lists' values as text. */
const COMPARED_LISTS: readonly unknown[] = ['in', 'notIn'];

/** The compared values that YAML has turned into another text, as it turns 01234 into 1234. */
export function respelledNumbers(root: Node | null): Scalar[] {
  const found = new Set<Scalar>();
  visit(root, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !COMPARED_LISTS.includes(key.value) || !isSeq(value)) return;
      for (const item of value.items.filter(isScalar))
        if (typeof item.value === 'number' && item.source !== `${item.value}`) found.add(item);
    },
  });
  return [...found];
}
