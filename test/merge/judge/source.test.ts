import { expect, test } from 'vitest';
import { newPragmas } from '../../../src/merge/judge/source.ts';
import { aSurvey } from '../plain.ts';

const marked = (code: string) => `${code}  # pragma: no cover\r\n`;

test('a pragma is new unless the patch only moves it, and each file is read once', () => {
  const before: Record<string, string> = { 'a.py': marked('moved()') + marked('twice()') };
  const after: Record<string, string> = {
    'a.py': marked('twice()') + marked('added()'),
    'b.py': marked('    moved()') + marked('twice()'),
    'test_a.py': marked('in_test()'),
  };
  const read: string[] = [];
  const patch = {
    touched: Object.keys(after),
    edits: Object.entries(after).map(([file, text]) => ({ file, lines: text.split('\r\n') })),
    isTestCode: (file: string) => file === 'test_a.py',
    baseText: (file: string) => before[file] ?? '',
    text(file: string) {
      read.push(file);
      return after[file];
    },
  };
  const places = newPragmas(aSurvey([], [], { patch })).map(({ file, line }) => `${file}:${line}`);
  expect(places).toEqual(['a.py:1', 'a.py:2', 'b.py:2']);
  expect(read).toEqual(patch.touched);
});
