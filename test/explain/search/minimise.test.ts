import fc from 'fast-check';
import { expect, test } from 'vitest';
import { minimise } from '../../../src/explain/search/minimise.ts';

const range = (length: number) => Array.from({ length }, (_, index) => index);

async function searchFor(size: number, holds: (subset: number[]) => boolean) {
  const asked = new Set<string>();
  const found = await minimise(range(size), async (subset) => {
    asked.add(subset.join());
    return holds(subset);
  });
  return { found, calls: asked.size };
}

test('finds exactly the items that are needed together, in their order', async () => {
  const needed = fc.uniqueArray(fc.integer({ min: 0, max: 59 }), { minLength: 1, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(needed, async (items) => {
      const { found } = await searchFor(60, (subset) => items.every((item) => subset.includes(item)));
      expect(found).toEqual(items.toSorted((a, b) => a - b));
    }),
    { seed: 1 },
  );
});

test('one item among 2,000 takes at most 12 experiments', async () => {
  for (const item of [0, 1, 999, 1024, 1999]) {
    const { found, calls } = await searchFor(2000, (subset) => subset.includes(item));
    expect(found).toEqual([item]);
    expect(calls).toBeLessThanOrEqual(12);
  }
});

test('where one item undoes another, the answer still holds and has nothing to spare', async () => {
  await fc.assert(
    fc.asyncProperty(fc.func(fc.boolean()), async (arbitrary) => {
      const holds = (subset: number[]) => subset.length === 12 || (subset.length > 0 && arbitrary(subset.join()));
      const { found } = await searchFor(12, holds);
      expect(holds(found)).toBe(true);
      for (const item of found) expect(holds(found.filter((other) => other !== item))).toBe(false);
    }),
    { seed: 2 },
  );
});
