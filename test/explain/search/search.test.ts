import { expect, test } from 'vitest';
import { simulatedSide, target } from '../../../scripts/simulation/sides.ts';
import { search } from '../../../src/explain/search/index.ts';

test('a move that rebuilds the copy is not made while a free one gives the answer', async () => {
  const { side } = simulatedSide('local', {}, ({ umask }) => umask === 0);
  const hide = { field: 'ignored_file', label: 'no a', conditions: { copy: { hide: ['a'] } }, took: () => true };
  const mask = { field: 'umask', label: 'umask 000', conditions: { umask: 0 }, took: () => true };

  const { made, cause } = await search(target(), { side, base: {}, direction: 'break', moves: [hide, mask] });

  expect([made, cause?.moves]).toEqual([[mask], [mask]]);
});
