import { expect, test } from 'vitest';
import { ANY_CONTENT, type Source } from '../../../src/merge/gate/schema.ts';
import { createdData } from '../../../src/merge/gate/source.ts';

test('code is never taken for output, even in a folder that tests fill', () => {
  const created: Source['created'] = { 'out/': ANY_CONTENT, 'made.py': ANY_CONTENT };
  const paths = ['out/rows.csv', 'out/conftest.py', 'made.py', 'rows.csv'];

  expect(paths.filter(createdData({ created } as Source))).toEqual(['out/rows.csv']);
});
