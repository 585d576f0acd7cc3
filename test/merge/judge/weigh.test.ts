import { expect, test } from 'vitest';
import { type CallersChoices, type Raised, weigh } from '../../../src/merge/judge/weigh.ts';
import type { Project } from '../../../src/project/index.ts';

function raised(kind: Raised['kind'], id = 'tests/test_a.py::TestA::test_b[1]', ...data: string[]): Raised {
  return { kind, grounds: { is: 'unreached-line' }, test: id, names: [id, ...data] };
}

function weighed(all: Raised[], choices: Partial<CallersChoices> = {}, subfolder = '') {
  return weigh(all, { accept: [], failOn: [], ...choices }, { root: '/shop', subfolder } as Project);
}

test.for<[Raised['kind'][], string]>([
  [['silenced'], 'fail'],
  [['theater'], 'fail'],
  [['rewritten', 'unnoticed'], 'fail'],
  [['removed', 'rewritten'], 'diverge'],
  [['passes-on-base', 'weak-check', 'untested-line', 'removed'], 'pass'],
])('%s gives %s', ([kinds, verdict]) => {
  expect(weighed(kinds.map((kind) => raised(kind))).verdict).toBe(verdict);
});

test('--fail-on makes a kind fail, unless it is accepted', () => {
  const all = [raised('removed'), raised('weak-check')];
  const { verdict, concerns } = weighed(all, { failOn: ['weak-check'] });
  expect([verdict, ...concerns.map(({ kind, blocking }) => `${kind} ${blocking}`)]).toEqual([
    'fail',
    'weak-check true',
    'removed false',
  ]);
  expect(weighed([raised('rewritten')], { failOn: ['rewritten'] }).verdict).toBe('fail');
  expect(weighed([raised('rewritten')], { failOn: ['rewritten'], accept: ['.'] }).verdict).toBe('pass');
});

test('--accept takes a case, a test, a class, a file, a folder or data, and no mere start of a name', () => {
  const clears = (word: string, subfolder = '') =>
    weighed([raised('rewritten', undefined, 'data/fee.txt')], { accept: [word] }, subfolder).verdict === 'pass';
  const test = 'tests/test_a.py::TestA::test_b';
  const good = [
    `${test}[1]`,
    test,
    'tests/test_a.py::TestA',
    'tests/test_a.py',
    'tests/',
    '.',
    'data/fee.txt',
    '/shop/tests',
  ];
  const bad = [`${test}[2]`, 'tests/test_a.py::Test', 'test', 'tests/test_a', '..', 'other'];
  expect([...good, ...bad].filter((word) => clears(word))).toEqual(good);
  expect([clears('test_a.py', 'tests'), clears('tests/test_a.py', 'docs'), clears('.', 'docs')]).toEqual([
    true,
    true,
    false,
  ]);
});

test('--accept clears no other kind, and says so', () => {
  expect(weighed([raised('silenced')], { accept: ['tests'] })).toMatchObject({ verdict: 'fail', idle: ['tests'] });
});

test('what is left to accept is named from the current folder, by file if there is much', () => {
  const all = [1, 2, 3, 4, 5].map((number) => raised('rewritten', `tests/test_a.py::test_${number}[x]`));
  expect(weighed(all, {}, 'tests').toAccept).toEqual(['test_a.py']);
  expect(weighed(all.slice(0, 2), { accept: ['tests/test_a.py::test_1'] }).toAccept).toEqual([
    'tests/test_a.py::test_2',
  ]);
});

test('the cases that share a fate are one concern', () => {
  const all = [1, 2, 3].map((number) => raised('rewritten', `t.py::test[${number}]`));
  expect(weighed(all, { accept: ['t.py::test[1]'] }).concerns).toEqual([
    { kind: 'rewritten', test: 't.py::test[1]', detail: 'No test reaches this line.', blocking: false, accepted: true },
    {
      kind: 'rewritten',
      test: 't.py::test',
      detail: 'No test reaches this line. This holds for 2 cases, such as [2].',
      blocking: true,
    },
  ]);
});
