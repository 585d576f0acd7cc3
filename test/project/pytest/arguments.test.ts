import { expect, test } from 'vitest';
import { readArguments, wordsOf } from '../../../src/project/pytest/arguments.ts';

const read = (line: string) => readArguments(wordsOf(line)).map(({ name, value }) => [name, value].join(' ').trim());

test.each([
  ...'-x --exitfirst --lf --last-failed --ff --failed-first --nf --new-first'.split(' '),
  ...'--sw --stepwise --sw-skip --stepwise-skip --sw-reset --stepwise-reset --testmon'.split(' '),
])('%s leaves the next word a path', (flag) => {
  expect(read(`${flag} tests`)).toEqual([flag, 'tests']);
});

test.each([
  ['--maxfail 2 tests', ['--maxfail 2', 'tests']],
  ['--maxfail=2 tests', ['--maxfail 2', 'tests']],
  ['-n auto tests', ['-n auto', 'tests']],
  ['--numprocesses=2 tests', ['--numprocesses 2', 'tests']],
  ['-qxn2 tests', ['-q', '-x', '-n 2', 'tests']],
  ['-rx -vk "a or b"', ['-r x', '-v', '-k a or b']],
  ['--unknown tests', ['--unknown tests']],
])('%s is read option by option', (line, expected) => {
  expect(read(line)).toEqual(expected);
});
