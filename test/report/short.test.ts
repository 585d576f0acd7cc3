import { describe, expect, test } from 'vitest';
import type { BriefFailure, TestRow } from '../../src/outcomes/index.ts';
import { compareReceipts, type Receipt } from '../../src/receipt/index.ts';
import { failureLines } from '../../src/report/failure.ts';
import { closingText, earlyText, problemsOf, problemText, resultText } from '../../src/report/index.ts';
import { type Finding, makeResult, type Result } from '../../src/result/index.ts';
import { screenRows } from './screen.ts';

const STYLE = { width: 80, color: true, verbose: false };
const CORE = ['hashseed', 'timezone', 'locale', 'cwd', 'lock', 'interpreter'];
const HOST = 'a-server-with-a-very-long-name.in-some-region.example.org';
const TWO_CAUSES =
  'passes in Europe/Berlin (+01:00), fails in Asia/Tokyo (+09:00); passes with A_VARIABLE unset, fails with A_VARIABLE true';
const RATES = `passes in UTC, fails in JST-9, though only sometimes: it fails 14 of 30 (28 to 66%) with that, and 0 of 30 (0 to 12%) without`;
const many = <Item>(count: number, make: (at: number) => Item) => Array.from({ length: count }, (_, at) => make(at));

/** Two of these differ in every core field, at length, and in dozens of others. */
function receipt(side: number): Receipt {
  const locale = ['de_DE.UTF-8', 'ja_JP.UTF-8'][side] ?? '';
  return {
    hashseed: { declared: String(side), effective: side },
    timezone: { declared: `America/Argentina/ComodRivadavia${side}`, tzname: ['X'], offset: 0, offsets: `d${side}` },
    locale: { declared: {}, reported: '', categories: { LC_CTYPE: locale, LC_TIME: 'fr_FR.UTF-8' }, utf8Mode: true },
    cwd: { path: `/é ${side}`, relative: `${'folder/'.repeat(20)}${side}` },
    lock: { hash: 'abc', broken: many(9 * side, (at) => ({ name: `pinned-${at}`, installed: '2', pinned: ['1'] })) },
    interpreter: { implementation: 'CPython', version: `3.1${side}`, executable: '/bin/python' },
    packages: { versions: Object.fromEntries(many(40, (at) => [`a-package-with-a-long-name-${at}`, String(side)])) },
    env: Object.fromEntries(many(30, (at) => [`A_VARIABLE_WITH_A_LONG_NAME_${at}`, { value: String(side) }])),
    umask: side,
    cpu_count: side + 1,
    ignored_file: side ? [] : many(9, (at) => `generated/deep/down/module_${at}.py`),
  };
}

function resultOf(diverging: TestRow[], parts: Partial<Result> = {}): Result {
  const verdict = diverging.length > 0 ? 'diverge' : 'pass';
  const failing = diverging.flatMap(({ id, remoteFailure }) =>
    many(3, (at) => ({ id: id + at, local: 'failed' as const, remote: 'failed' as const, remoteFailure })),
  );
  const diff = compareReceipts(receipt(0), receipt(1));
  const decisions = diff.decisions.map((decision) => ({ ...decision, command: 'twinrun --freeze' }));
  const sides = ['local', HOST].map((name) => ({
    name,
    receipt: null,
    exitCode: 0,
    error: null,
    counts: { passed: 12_000, xpassed: 100, xfailed: 100, skipped: 1000, deselected: 1000 },
    log: '.twinrun/runs/20310102T030405.678-12345/local.log',
    changed: many(9, (at) => ({ field: `env:SETTING_${at}`, to: 'set', by: `tests/${'x'.repeat(90)}.py::test` })),
    passedOnRerun: many(9, (at) => `tests/${'y'.repeat(90)}.py::test_${at}`),
    leftovers: 2,
  }));
  const outcomes = { total: 14_200, diverging, failing, notRun: 0 };
  return makeResult('compare', verdict, {
    sides,
    comparisons: [{ host: HOST, verdict, error: null, ...diff, decisions, outcomes }],
    withheld: many(9, (at) => `secrets/key-${at}.pem`),
    ...parts,
  });
}

function failureOf(left: string, right: string): BriefFailure {
  const message = `assert ${'long '.repeat(200)}`;
  return { type: 'AssertionError', message, place: `${'folder/'.repeat(30)}test_a.py:7`, compared: [left, right] };
}

function findingOf(id: string, parts: Partial<Finding>): Partial<Result> {
  const finding: Finding = {
    ...{ test: id, host: HOST, side: HOST, kind: 'confirmed', outcome: 'failed', polluters: [], runs: 30 },
    causes: ['ignored_file', 'packages'],
    detail: 'passes with this, fails with that; '.repeat(20),
    reproduce: `TZ=JST-9 python -m pytest ${id}`,
    ruledOut: many(30, (at) => `field_${at}`),
    ...parts,
  };
  return { findings: [finding], experiments: { runs: 30, stopped: null } };
}

/** Its rows, after checking what every screen must have. */
function screenOf(result: Result, taken = 0): string[] {
  const text = resultText(result, { ...STYLE, taken });
  const rows = screenRows(text);
  expect(text.startsWith(earlyText(result, STYLE))).toBe(true);
  const starts = rows.map((row) => row.slice(0, 15).trim());
  const wanted = ['Receipts', ...CORE, 'Decision', 'interpreter', ...CORE.slice(0, -1), 'Outcomes'];
  expect(starts.filter((start) => wanted.includes(start))).toEqual(wanted);
  expect(text.match(/next: /g) ?? []).toHaveLength(result.next ? 1 : 0);
  return rows;
}

test.each<[string, Partial<Result>]>([
  ['compare', {}],
  ['why', { couldMiss: { runs: 30, rate: 0.095 }, next: 'twinrun why --repeat 150' }],
])('when all tests pass, %s takes 20 rows at most', (_, parts) => {
  expect(screenOf(resultOf([], parts)).length).toBeLessThanOrEqual(20);
});

describe.each([
  ['a short id', 'test_a.py::test_a'],
  ['a long id', `tests/${'folder/'.repeat(40)}test_a.py::test_a[${'case-'.repeat(40)}]`],
  ['a wide id', `test_a.py::test_${'日本語'.repeat(30)}`],
])('with one diverging test with %s', (_, id) => {
  const lines = (word: string) => many(40, (at) => `${word} ${at} 日${'x\t'.repeat(40)}`).join('\n');
  const row: TestRow = { id, local: 'passed', remote: 'failed', remoteFailure: failureOf(lines('a'), lines('b')) };
  const release = { package: 'roundel', lastGood: '1.9.1', firstBad: '1.10.0', requirement: 'roundel<1.10.0' };
  const alternatives = many(4, (at) => ({ causes: [`env:V${at}`], detail: 'words '.repeat(40), releases: [release] }));

  test.each<[string, Partial<Result>]>([
    ['compare', { next: `twinrun why -H ${HOST} -- -k something` }],
    ['diff', {}],
    ['why', findingOf(id, { releases: [release] })],
    ['why, with many causes', findingOf(id, { alternatives })],
    [
      'why, with many suspects',
      {
        ...findingOf(id, { kind: 'narrowed', causes: many(40, (at) => `env:V${at}`) }),
        next: 'twinrun why --swap-packages',
      },
    ],
    [
      'why --from, with no cause',
      {
        ...findingOf(id, { kind: 'unexplained', causes: [], tried: many(40, String), step: 'Do this. '.repeat(30) }),
        log: { job: 'tests '.repeat(30), args: [], notes: many(5, () => 'a note '.repeat(30)) },
      },
    ],
  ])('%s takes 36 rows at most, with its notice', (_, parts) => {
    const rows = screenOf(resultOf([row], parts), 1);
    expect(rows.length + 1, rows.join('\n')).toBeLessThanOrEqual(36);
    expect(rows.join('\n')).toMatch(/1 of 14,200 tests differs.*passed +failed.*test_a\.py:7.*3 more fail on every/s);
  });

  test('--verbose cuts nothing', () => {
    const text = resultText(resultOf([row], findingOf(id, {})), { ...STYLE, color: false, verbose: true });
    for (const part of [`${id}2`, '+ a 39 ', 'env:A_VARIABLE_WITH_A_LONG_NAME_29', 'env:SETTING_8', 'key-8.pem'])
      expect(text).toContain(part);
  });
});

describe('with one diverging test and a long answer', () => {
  const id = `tests/${'folder/'.repeat(20)}test_a.py::test_a`;
  const row: TestRow = { id, local: 'passed', remote: 'failed', remoteFailure: failureOf('a\nb', 'c\nd') };
  const alternatives = many(4, (at) => ({ causes: [`env:V${at}`], detail: 'words '.repeat(40) }));

  test.each<[string, Partial<Finding>, RegExp]>([
    ['two causes', { detail: TWO_CAUSES }, /passes in Europe.*fails with A_VARIABLE true/],
    ['alternatives', { detail: TWO_CAUSES, alternatives }, /passes in Europe.*env:V0.*env:V3/],
    ['rates', { kind: 'flaky', detail: RATES }, /fails 14 of 30.*0 of 30/],
    ['suspects', { kind: 'narrowed', detail: `suspects: ${many(90, (at) => `V${at}`).join('; ')}` }, /suspects: V0/],
  ])('why keeps to 36 rows after a question, with two failures, repeats and %s', (_, parts, kept) => {
    const repeats = { localRepeats: { error: 5 }, remoteRepeats: { passed: 2, failed: 3 } };
    const both: TestRow = {
      ...row,
      ...repeats,
      local: 'error',
      localFailure: { ...failureOf('', ''), type: 'OSError' },
    };
    const experiments = { runs: 30, stopped: 'the budget of 600 seconds is spent' };
    const more = { ...findingOf(id, parts), experiments, next: 'twinrun why --swap-packages' };
    for (const taken of [0, 6]) {
      const rows = screenOf(resultOf([both], more), taken);
      expect(rows.length + taken, rows.join('\n')).toBeLessThanOrEqual(36);
      if (taken === 0) expect(rows.join(' ').replace(/ +/g, ' ')).toMatch(kept);
    }
  });
});

describe('with many diverging tests', () => {
  const rows = many(40, (at): TestRow => {
    const remoteFailure = { ...failureOf(`left ${at}\n`.repeat(9), 'right\n'.repeat(9)), place: `test_a.py:${at}` };
    return { id: `test_a.py::test_${at}`, local: 'passed', remote: 'failed', remoteFailure };
  });

  test.each([2, 7, 40])('%i take 36 rows at most, and the first keeps its failure', (count) => {
    const screen = screenOf(resultOf(rows.slice(0, count), { next: 'twinrun why' }));
    expect(screen.length, screen.join('\n')).toBeLessThanOrEqual(36);
    expect(screen.join('\n')).toMatch(/test_0 +passed +failed.*\+ left 0.*test_1 +passed +failed/s);
  });

  test('every cause that why found is shown', () => {
    const findings = rows.flatMap(
      ({ id }, at) => findingOf(id, { causes: [`env:V${at % 5}`], reproduce: '' }).findings ?? [],
    );
    const text = screenOf(resultOf(rows, { findings, experiments: { runs: 30, stopped: null } })).join('\n');
    expect(text.match(/\n\n {2}8 tests +env:V\d +confirmed/g)).toHaveLength(5);
  });
});

describe('with several hosts', () => {
  const fleet = (rows: TestRow[], sides: number[], parts: Partial<Result> = {}) => {
    const result = resultOf(rows, parts);
    result.comparisons = result.comparisons.flatMap((each) =>
      sides.map((side, at) => ({ ...each, host: `h${at}`, ...compareReceipts(receipt(0), receipt(side)) })),
    );
    return result;
  };

  test('the limits are those of one host', () => {
    const sides = many(12, (at) => 1 - (at % 2));
    expect(screenOf(fleet([], sides)).length).toBeLessThanOrEqual(20);
    const row: TestRow = {
      id: 'test_a.py::test_a',
      local: 'passed',
      remote: 'failed',
      remoteFailure: failureOf('a', 'b'),
    };
    expect(screenOf(fleet([row], sides, { next: 'twinrun why' })).length).toBeLessThanOrEqual(36);
  });

  test('hosts with the same answer from why share its entry', () => {
    const row: TestRow = { id: 'test_a.py::test_a', local: 'passed', remote: 'failed' };
    const findings = many(6, (at) => {
      const causes = [at < 5 ? 'timezone' : 'locale'];
      return findingOf(row.id, { host: `h${at}`, side: `h${at}`, causes }).findings ?? [];
    });
    const rows = screenOf(
      fleet(
        [row],
        many(6, () => 1),
        { ...findingOf(row.id, {}), findings: findings.flat() },
      ),
    );
    expect(rows.length, rows.join('\n')).toBeLessThanOrEqual(36);
    expect(rows.filter((each) => each.includes('confirmed'))).toEqual([
      '  1 test       timezone  confirmed  against h0, h1, h2 and 2 more',
      '  1 test       locale  confirmed  against h5',
    ]);
  });

  test('a value that only some have is shown with their names', () => {
    const text = screenOf(fleet([], [1, 0, 1, 2])).join('\n');
    expect(text).toMatch(/^ {2}hashseed +0 +h0, h2: 1 +differs\n +0 +h3: 2 +differs\n {2}timezone/m);
  });
});

test('a terminal gets a problem broken between words, and its command whole', () => {
  const command = `twinrun -H box ${'--allow something '.repeat(6)}-- .`;
  const problem = { code: 'x', message: `${'Several words '.repeat(8)}end.`, hint: `Do this. Or run: ${command}` };
  const lines = problemText([problem], { ...STYLE, color: false, isTerminal: true }).split('\n');
  expect(lines.slice(1)).toEqual([
    '  Several words Several words Several words end.',
    '  Do this.',
    `  Or run: ${command}`,
    '',
  ]);
  expect(problemText([problem], STYLE).split('\n')).toHaveLength(3);
});

test('an id with long parameters keeps the name of its function', () => {
  const id = `tests/test_a.py::test_the_name_of_the_function[${'case-'.repeat(40)}end]`;
  const rows = screenOf(resultOf([{ id, local: 'passed', remote: 'failed' }]));
  expect(rows.join('\n')).toMatch(/^ {2}tests\/test_a.py::test_the_name_of_the_function\[case.*….*end]$/m);
});

test('a long diff shows the start of what was removed, and of what was added', () => {
  const lines = (word: string) => many(30, (at) => `${word} ${at}`).join('\n');
  const shown = failureLines({ ...failureOf(lines('a'), lines('b')), message: '' }, { ...STYLE, color: false });
  expect(shown.flatMap((line) => /^ +[-+] (.*)/.exec(line)?.[1] ?? []).join()).toBe('b 0,b 1,b 2,b 3,a 0,a 1,a 2');
});

test('a pass of only the tests that failed last time says so, and offers the whole suite', () => {
  const text = screenOf(resultOf([], { again: { tests: 2, gone: [] }, next: 'twinrun' })).join(' ');
  expect(text.replace(/ +/g, ' ')).toContain('--again ran no others next: twinrun');
});

test('a problem that follows on stderr counts toward the limit', () => {
  const error = { code: 'tests-not-run', message: '9 tests did not run.', hint: 'See the log. '.repeat(20) };
  const row: TestRow = { id: 'test_a.py::test_a', local: 'passed', remote: 'failed' };
  const result = resultOf([row], { error, next: 'twinrun why' });
  const problems = screenRows(problemText(problemsOf(result), STYLE));
  expect(screenOf(result).length + problems.length).toBeLessThanOrEqual(36);
});

test('a refusal gives a row to the field that refuses, and one line to the rest', () => {
  const [one, other] = [0, 1].map((side) => ({
    ...receipt(side),
    source: { digest: `${side}`, differing: [], foreign: [] },
  }));
  const error = { code: 'source-differs', message: '', hint: '' };
  const comparison = {
    host: 'box',
    verdict: 'refused' as const,
    error,
    ...compareReceipts(one, other),
    outcomes: null,
  };
  const text = resultText(makeResult('compare', 'refused', { comparisons: [comparison] }), { ...STYLE, color: false });
  expect(text).toMatch(/source +0 +1 +differs\n +also differ .*Decision.*source +Bring both checkouts/s);
  expect(text).not.toMatch(/^ {2}(?:packages|umask) /m);
});

test.each(['connection-lost', 'tests-gone', 'no-tests'])('%s gets no long advice on how the sides differ', (code) => {
  const error = { code, message: '', hint: '' };
  const [comparison] = resultOf([]).comparisons;
  const comparisons = [{ ...comparison, verdict: 'incomplete' as const, error, outcomes: null }];
  const sides = ['local', HOST].map((name) => ({ name, receipt: null, exitCode: 0, error, counts: {}, log: null }));
  const text = resultText(makeResult('compare', 'incomplete', { comparisons, sides }), STYLE);
  expect(screenRows(text).length, text).toBeLessThanOrEqual(20);
  expect(text).not.toContain('next:');
});

test('two short values that the assertion shows get no diff', () => {
  const failure = { ...failureOf('2', '1'), message: 'assert 2 == 1', place: null };
  const lines = (message: string) => failureLines({ ...failure, message }, { ...STYLE, color: false });
  expect(lines('assert 2 == 1')).toEqual(['    AssertionError: assert 2 == 1']);
  expect(lines('wrong day')).toEqual(['    AssertionError: wrong day', '    - 1', '    + 2']);
});

test('doctor calls no host a fair twin while a field that counts could not be read', () => {
  const verdictOn = (...unread: (keyof Receipt)[]) => {
    const whole = { ...receipt(0), source: { digest: 'a', differing: [], foreign: [] }, plugins: [] };
    const there = Object.fromEntries(Object.entries(whole).filter(([key]) => !unread.some((each) => each === key)));
    const comparison = { host: 'box', verdict: 'pass' as const, error: null, outcomes: null };
    const comparisons = [{ ...comparison, ...compareReceipts(whole, there) }];
    const { sides } = resultOf([]);
    return closingText(makeResult('doctor', 'pass', { sides, comparisons }), {
      ...STYLE,
      width: 200,
      color: false,
    }).trim();
  };
  expect(verdictOn('lock', 'umask')).toBe('Verdict        box is a fair twin');
  expect(verdictOn('timezone', 'packages')).toBe(
    'Verdict        box is not known to be a fair twin: timezone, packages could not be read',
  );
});

test('a file that was not collected is not counted as a test', () => {
  const rows = screenOf(resultOf([{ id: 'test_a.py', module: true, local: 'passed', remote: 'error' }]));
  expect(rows).toContain('Outcomes       1 test file was not collected on one side');
});

describe('a long diff is cut around the difference', () => {
  const same = 'same '.repeat(100);
  const context = many(30, (at) => `  line ${at}`).join('\n');
  test.each<[string, BriefFailure]>([
    ['in one line', failureOf(`${same}GOT${same}`, `${same}WANTED${same}`)],
    ['late in one of several lines', failureOf(`a\n${same}GOT${same}\nb`, `a\n${same}WANTED${same}\nb`)],
    ['in many lines', failureOf('GOT\n'.repeat(50), 'WANTED\n'.repeat(50))],
    [
      "in pytest's own words, from a log",
      { type: 'AssertionError', message: `assert\n${context}\n  - WANTED\n  + GOT\n${context}`, place: null },
    ],
  ])('%s', (_, failure) => {
    const lines = failureLines(failure, { ...STYLE, color: false });
    expect(lines.join('\n')).toMatch(/- .*WANTED[\s\S]*\+ .*GOT/);
    expect(screenRows(lines.join('\n'))).toHaveLength(lines.length);
    expect(lines.length).toBeLessThan(14);
  });
});
