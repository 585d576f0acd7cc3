import { describe, expect, test } from 'vitest';
import type { TestRow } from '../../src/outcomes/index.ts';
import { compareReceipts, type Receipt } from '../../src/receipt/index.ts';
import {
  closingText,
  earlyText,
  problemText,
  resultMarkdown,
  resultText,
  shownProblems,
} from '../../src/report/index.ts';
import { type Finding, makeResult, type Result } from '../../src/result/index.ts';
import { compared, failsThere, hostOf, LAPTOP, many, PLAIN, sideOf, TOKYO, unequal } from './results.ts';
import { screenRows } from './screen.ts';

const DAY = failsThere('tests/test_shop.py::test_day', unequal('2023-11-15', '2023-11-14'));
const WHY = { next: 'twinrun why' };

/** What a terminal of 80 columns shows. Colours must move nothing, and what was printed early must stay. */
function screenOf(result: Result, verbose = false): string {
  const style = { ...PLAIN, verbose };
  const text = resultText(result, { ...style, color: true });
  expect(text.startsWith(earlyText(result, { ...style, color: true }))).toBe(true);
  expect(screenRows(text)).toEqual(screenRows(resultText(result, style)));
  return `\n${screenRows(text).join('\n')}\n`;
}

const from = (title: string, screen: string) => screen.slice(screen.indexOf(`\n${title}`));

describe('one host', () => {
  test('a pass', () => {
    expect(screenOf(compared([hostOf('box', TOKYO)]))).toMatchInlineSnapshot(`
      "
      Receipts       local                      box
        hashseed     0                          0                          same
        timezone     UTC (+00:00)               JST-9 (+09:00)             differs
        locale       C.UTF-8                    C.UTF-8                    same
        cwd          .                          .                          same
        lock         abc                        abc                        same
        interpreter  CPython 3.12               CPython 3.12               same
        also differ  packages (roundel), umask

      Decision       Do this first                          Not yet
        timezone     Set TZ=UTC on both sides               Patching datetime.now

      Outcomes       The same on both sides: 1,200 passed, 3 skipped
      "
    `);
  });

  test('a test that differs', () => {
    expect(screenOf(compared([hostOf('box', TOKYO, [DAY])], WHY))).toMatchInlineSnapshot(`
      "
      Receipts       local                      box
        hashseed     0                          0                          same
        timezone     UTC (+00:00)               JST-9 (+09:00)             differs
        locale       C.UTF-8                    C.UTF-8                    same
        cwd          .                          .                          same
        lock         abc                        abc                        same
        interpreter  CPython 3.12               CPython 3.12               same
        also differ  packages (roundel), umask

      Decision       Do this first                          Not yet
        timezone     Set TZ=UTC on both sides               Patching datetime.now

      Outcomes       1 of 1,203 tests differs
                                      local      box
        tests/test_shop.py::test_day  passed     failed
          AssertionError: wrong day (test_a.py:7)
          - 2023-11-14
          + 2023-11-15
        next: twinrun why

      Logs           .twinrun/runs/20310102T030405.678-12345
      "
    `);
  });

  test('with no experiment to follow, the other differences have rows', () => {
    expect(screenOf(compared([hostOf('ci.log', TOKYO, [DAY])]))).toMatchInlineSnapshot(`
      "
      Receipts       local                      ci.log
        hashseed     0                          0                          same
        timezone     UTC (+00:00)               JST-9 (+09:00)             differs
        locale       C.UTF-8                    C.UTF-8                    same
        cwd          .                          .                          same
        lock         abc                        abc                        same
        interpreter  CPython 3.12               CPython 3.12               same
        packages     roundel 1.0                roundel 2.0                differs
        umask        022                        077                        differs

      Decision       Do this first                          Not yet
        timezone     Set TZ=UTC on both sides, and make     Patching datetime.now in
                     datetimes timezone-aware               the test alone
        packages     Install the same versions on both      Loosening the assertion
                     sides, starting with those that the
                     run imported
        umask        Set the modes that matter with chmod,  Changing the expected mode
                     or the umask in a fixture

      Outcomes       1 of 1,203 tests differs
                                      local      ci.log
        tests/test_shop.py::test_day  passed     failed
          AssertionError: wrong day (test_a.py:7)
          - 2023-11-14
          + 2023-11-15

      Logs           .twinrun/runs/20310102T030405.678-12345
      "
    `);
  });

  test('a refusal gives a row to the field that refuses, and one line to the rest', () => {
    const source = (digest: string) => ({ source: { digest, differing: [], foreign: [] } });
    const diff = compareReceipts({ ...LAPTOP, ...source('a') }, { ...TOKYO, ...source('b') });
    const error = { code: 'source-differs', message: '', hint: '' };
    const host = hostOf('box', TOKYO, [], { ...diff, verdict: 'refused', error, outcomes: null });
    expect(screenOf(compared([host]))).toMatchInlineSnapshot(`
      "
      Receipts       local                      box
        hashseed     0                          0                          same
        timezone     UTC (+00:00)               JST-9 (+09:00)             differs
        locale       C.UTF-8                    C.UTF-8                    same
        cwd          .                          .                          same
        lock         abc                        abc                        same
        interpreter  CPython 3.12               CPython 3.12               same
        source       a                          b                          differs
        also differ  packages (roundel), umask

      Decision       Do this first                          Not yet
        source       Bring both checkouts to the same       Reading anything into the
                     source, or let twinrun sync it         outcomes
        timezone     Set TZ=UTC on both sides               Patching datetime.now

      Outcomes       withheld: the runs are not comparable

      Logs           .twinrun/runs/20310102T030405.678-12345
      "
    `);
  });

  test.each(['connection-lost', 'tests-gone', 'no-tests'])('%s gets no advice to align the sides', (code) => {
    const error = { code, message: '', hint: '' };
    const decisions = compareReceipts(LAPTOP, TOKYO).decisions.map((each) => ({
      ...each,
      command: 'twinrun --freeze',
    }));
    const host = hostOf('box', TOKYO, [], { verdict: 'incomplete', error, outcomes: null, decisions });
    const screen = screenOf(compared([host], { sides: [sideOf('local', { error }), sideOf('box', { error })] }));
    expect(screen).toContain('also differ  packages (roundel), umask\n');
    expect(screen).not.toContain('next:');
  });

  test('TERM and a crowd of ordinary variables are only counted, unless --verbose', () => {
    const env = Object.fromEntries(['TERM', ...many(4, (at) => `APP_${at}`)].map((name) => [name, { value: '1' }]));
    const result = compared([hostOf('box', { ...LAPTOP, env })]);
    expect(from('  also differ', screenOf(result))).toMatchInlineSnapshot(`
      "
        also differ  5 variables (--verbose)

      Decision       Only variables are known to differ (--verbose shows them). Could
                     not be compared: source, pytest_config, order, ignored_file,
                     plugins, user and 8 more

      Outcomes       The same on both sides: 1,200 passed, 3 skipped
      "
    `);
    expect(new Set(screenOf(result, true).match(/env:\w+/g))).toEqual(
      new Set(Object.keys(env).map((name) => `env:${name}`)),
    );
  });

  test('changes after start-up follow the receipts, and no note is left out', () => {
    const mode = { field: 'env:APP_MODE', to: 'set', by: null };
    const leaks = many(3, (at) => ({ field: 'umask', to: `07${at}`, by: `a.py::test_${at}` }));
    const unmatched = ['it is private', 'it is editable'].map((reason, at) => ({
      package: `p${at}`,
      version: '1',
      reason,
    }));
    const mirror = { python: 'CPython 3.12.1', packages: 9, unmatched, reused: false };
    const sides = [
      sideOf('local', { changed: [mode], passedOnRerun: many(5, (at) => `a.py::t${at}`), sandbox: 'none' }),
      sideOf('box', { changed: [mode, ...leaks], leftovers: 2, sessions: 3, mirror }),
    ];
    const result = compared([hostOf('box', LAPTOP)], { sides, withheld: ['key.pem'] });
    expect(from('  interpreter', screenOf(result))).toMatchInlineSnapshot(`
      "
        interpreter  CPython 3.12               CPython 3.12               same
      Changed        box: umask became 070 and stayed so after a.py::test_0
                     box: umask became 071 and stayed so after a.py::test_1
                     box: umask became 072 and stayed so after a.py::test_2
                     and 1 more (--verbose)

      Decision       No known difference. Could not be compared: source,
                     pytest_config, order, ignored_file, plugins, user and 8 more

      Outcomes       The same on both sides: 1,200 passed, 3 skipped

      Notes          local: twinrun has no sandbox there
                     local: passed only on a rerun: a.py::t0, a.py::t1, a.py::t2 and 2
                     more
                     box: the mirror lacks p0 1, p1 1
                     p0 1: it is private
                     p1 1: it is editable
                     box: stopped 2 processes that the run left behind
                     box: the command started pytest 3 times; the receipt is from the
                     first
                     Withheld as secrets: key.pem (--include sends one)
      "
    `);
  });

  test('a pass of only the tests that failed last time says so, and offers the whole suite', () => {
    const result = compared([hostOf('box', LAPTOP)], { again: { tests: 2, gone: [] }, next: 'twinrun' });
    expect(from('Outcomes', screenOf(result))).toMatchInlineSnapshot(`
      "
      Outcomes       The same on both sides: 1,200 passed, 3 skipped. --again ran no
                     others
        next: twinrun
      "
    `);
  });
});

describe('many tests', () => {
  const raised = (type: string, message: string) => ({ type, message, place: 'test_a.py:3' });
  const rows: TestRow[] = [
    { id: 'test_b.py', module: true, local: 'passed', remote: 'error', remoteFailure: raised('ImportError', 'no x') },
    ...many(30, (at) => failsThere(`test_a.py::test_query[${at}]`, unequal('a', 'b', `<Db at 0x7f00${at}>`))),
    ...many(5, (at) => failsThere(`test_a.py::test_${at}`, unequal(`left ${at}`, 'right'))),
    {
      id: 'test_a.py::test_both',
      local: 'failed',
      remote: 'failed',
      localFailure: raised('ValueError', 'v'),
      remoteFailure: raised('KeyError', 'k'),
    },
  ];
  const result = compared([hostOf('box', TOKYO, rows)], WHY);

  test('one failure of many tests is shown once, and only the first groups have a diff', () => {
    expect(from('Outcomes', screenOf(result))).toMatchInlineSnapshot(`
      "
      Outcomes       1 test file was not collected on one side; 35 of 1,202 tests
                     differ
                                  local      box
        test_b.py                 passed     error
          ImportError: no x (test_a.py:3)
        test_a.py::test_query[0]  passed     failed
        test_a.py::test_query[1]  passed     failed
        test_a.py::test_query[2]  passed     failed
        and 27 more like these
          AssertionError: <Db at 0x7f000> (test_a.py:7)
          - b
          + a
        test_a.py::test_0         passed     failed
          AssertionError: wrong day (test_a.py:7)
        test_a.py::test_1         passed     failed
          AssertionError: wrong day (test_a.py:7)
        test_a.py::test_2         passed     failed
          AssertionError: wrong day (test_a.py:7)
        and 2 more tests (--verbose shows all)
        1 more fails on every side (--verbose shows all)
        next: twinrun why

      Logs           .twinrun/runs/20310102T030405.678-12345
      "
    `);
  });

  test('--verbose shows every test, and both of two unlike failures', () => {
    const screen = screenOf(result, true);
    expect(rows.filter(({ id }) => !screen.includes(`  ${id} `))).toEqual([]);
    expect(from('  test_a.py::test_4', screen)).toMatchInlineSnapshot(`
      "
        test_a.py::test_4          passed     failed
          AssertionError: wrong day (test_a.py:7)
          - right
          + left 4
        1 more fails on every side:
                              local      box
        test_a.py::test_both  failed     failed
          the failures are not the same
          local: ValueError: v (test_a.py:3)
          box: KeyError: k (test_a.py:3)
        next: twinrun why

      Logs           .twinrun/runs/20310102T030405.678-12345
      "
    `);
  });
});

describe('several hosts', () => {
  const seeded = { ...TOKYO, hashseed: { declared: '7', effective: 7 }, umask: 0o22 };
  const dead = {
    fields: [],
    decisions: [],
    outcomes: null,
    error: { code: 'connection-refused', message: 'No.', hint: 'Start it.' },
  };
  const hosts = [
    hostOf('box', TOKYO, [DAY]),
    hostOf('twin', LAPTOP),
    hostOf('staging', seeded, [DAY]),
    hostOf('dead', LAPTOP, [], { ...dead, verdict: 'incomplete' }),
  ];

  test('share one table, and a value that only some have is shown with their names', () => {
    expect(screenOf(compared(hosts, WHY))).toMatchInlineSnapshot(`
      "
      Receipts       local           box, twin, staging
        hashseed     0               staging: 7                            differs
        timezone     UTC (+00:00)    box, staging: JST-9 (+09:00)          differs
        locale       C.UTF-8         C.UTF-8                               same
        cwd          .               .                                     same
        lock         abc             abc                                   same
        interpreter  CPython 3.12    CPython 3.12                          same
        also differ  packages (roundel), umask

      Decision       Do this first                          Not yet
        timezone     Set TZ=UTC on both sides               Patching datetime.now
        hashseed     Set PYTHONHASHSEED=0 on both sides     Editing golden strings

      Outcomes       4 hosts in 3 groups
        A            box, staging: 1 of 1,203 tests differs
        B            twin: The same on both sides: 1,200 passed, 3 skipped
        -            dead: no answer (connection-refused)
                                      local      A          B
        tests/test_shop.py::test_day  passed     failed     passed
          AssertionError: wrong day (test_a.py:7)
          - 2023-11-14
          + 2023-11-15
        next: twinrun why

      Logs           .twinrun/runs/20310102T030405.678-12345
      "
    `);
  });

  test('Markdown has the same rows', () => {
    expect(`\n${resultMarkdown(compared(hosts, WHY))}`).toMatchInlineSnapshot(`
      "
      ## twinrun compare: outcomes differ (exit code 3)

      \`\`\`text
      No.
        Start it.
      \`\`\`

      ### Receipts

      | Field | \`local\` | \`box, twin, staging\` | Status |
      | --- | --- | --- | --- |
      | \`hashseed\` | \`0\` | \`staging\`: \`7\` | **differs** |
      | \`timezone\` | \`UTC (+00:00)\` | \`box, staging\`: \`JST-9 (+09:00)\` | **differs** |
      | \`locale\` | \`C.UTF-8\` | \`C.UTF-8\` | same |
      | \`cwd\` | \`.\` | \`.\` | same |
      | \`lock\` | \`abc\` | \`abc\` | same |
      | \`interpreter\` | \`CPython 3.12\` | \`CPython 3.12\` | same |
      | \`packages\` | \`roundel 1.0\` | \`box, staging\`: \`roundel 2.0\` | **differs** |
      | \`umask\` | \`022\` | \`box\`: \`077\` | **differs** |

      ### Decisions

      | Field | Do this first | Not yet |
      | --- | --- | --- |
      | \`timezone\` | Set \`TZ=UTC\` on both sides, and make datetimes timezone-aware | Patching \`datetime.now\` in the test alone |
      | \`packages\` | Install the same versions on both sides, starting with those that the run imported | Loosening the assertion |
      | \`umask\` | Set the modes that matter with chmod, or the umask in a fixture | Changing the expected mode |
      | \`hashseed\` | Rerun both sides with \`PYTHONHASHSEED=0\`: the order of items in a set depends on it | Editing golden strings |

      ### Outcomes

      Against \`box, staging\`: 1 of 1,203 tests differs

      Against \`twin\`: The same on both sides: 1,200 passed, 3 skipped

      Against \`dead\`: no answer (connection-refused)

      | Test | \`local\` | \`box, staging\` | \`twin\` |
      | --- | --- | --- | --- |
      | \`tests/test_shop.py::test_day\` | passed | failed | passed |

      \`\`\`text
      tests/test_shop.py::test_day
          AssertionError: wrong day (test_a.py:7)
          - 2023-11-14
          + 2023-11-15
      \`\`\`

      \`\`\`text
      twinrun why
      \`\`\`
      "
    `);
  });

  test('hosts with the same answer from why share its entry', () => {
    const comparisons = many(6, (at) => hostOf(`h${at}`, TOKYO, [DAY]));
    const findings = many(6, (at) => findingOf(DAY.id, `h${at}`, at < 5 ? 'timezone' : 'umask'));
    const screen = screenOf(compared(comparisons, { findings, experiments: { runs: 30, stopped: null } }));
    expect(screen.match(/.*confirmed.*/g)).toEqual([
      '  1 test       timezone  confirmed  against h0, h1, h2 and 2 more',
      '  1 test       umask  confirmed  against h5',
    ]);
  });
});

function findingOf(test: string, host: string, cause: string): Finding {
  const found = { kind: 'confirmed', outcome: 'failed', detail: 'passes in UTC, fails in JST-9 (+09:00)' } as const;
  const reproduce = `TZ=JST-9 python -m pytest ${test}`;
  return { ...found, test, host, side: host, causes: [cause], polluters: [], runs: 30, reproduce, ruledOut: ['cwd'] };
}

describe('against a host that differs in every core field and in dozens of others', () => {
  const far: Receipt = {
    hashseed: { declared: '1', effective: 1 },
    timezone: { declared: 'America/Argentina/ComodRivadavia', tzname: ['X'], offset: -10_800, offsets: 'c' },
    locale: { declared: {}, reported: '', categories: { LC_CTYPE: 'ja_JP.UTF-8', LC_TIME: 'fr_FR' }, utf8Mode: true },
    cwd: { path: '/é', relative: 'folder/'.repeat(20) },
    lock: { hash: 'def' },
    interpreter: { implementation: 'CPython', version: '3.13', executable: '/bin/python' },
    packages: { versions: Object.fromEntries(many(40, (at) => [`a-package-with-a-long-name-${at}`, '1'])) },
    env: Object.fromEntries(many(30, (at) => [`A_VARIABLE_WITH_A_LONG_NAME_${at}`, { value: '1' }])),
    umask: 0,
  };
  const HOST = 'a-server-with-a-very-long-name.in-some-region.example.org';
  const heightOf = (result: Result) => screenOf(result).trim().split('\n').length;
  const lines = (word: string) => many(40, (at) => `${word} ${at} 日${'x\t'.repeat(40)}`).join('\n');
  const long = (id: string) => failsThere(id, unequal(lines(id), lines('b'), `${id} ${'long '.repeat(200)}`));

  test('a pass takes 20 rows at most, with one host or twelve', () => {
    expect(heightOf(compared([hostOf(HOST, far)]))).toBeLessThanOrEqual(20);
    expect(heightOf(compared(many(12, (at) => hostOf(`h${at}`, at % 2 ? far : LAPTOP))))).toBeLessThanOrEqual(20);
  });

  test.each([
    ['a long id', `tests/${'folder/'.repeat(40)}test_a.py::test_a[${'case-'.repeat(40)}]`],
    ['a wide id', `test_a.py::test_${'日本語'.repeat(30)}`],
  ])('one test with %s and a long diff takes 36 at most', (_, id) => {
    const result = compared([hostOf(HOST, far, [{ ...long('a'), id }])], WHY);
    expect(heightOf(result)).toBeLessThanOrEqual(36);
    const whole = resultText(result, { ...PLAIN, verbose: true });
    for (const part of [id, '+ a 39 ', 'env:A_VARIABLE_WITH_A_LONG_NAME_29']) expect(whole).toContain(part);
  });

  test('more tests make the screen no longer', () => {
    const height = (count: number) =>
      heightOf(
        compared(
          [
            hostOf(
              HOST,
              far,
              many(count, (at) => long(`t${at}`)),
            ),
          ],
          WHY,
        ),
      );
    expect(height(200)).toBe(height(6));
  });

  test('why for one test takes 36 at most, and shows every cause of several', () => {
    const experiments = { runs: 30, stopped: null };
    const one = compared([hostOf(HOST, far, [DAY])], { findings: [findingOf(DAY.id, HOST, 'timezone')], experiments });
    expect(heightOf(one)).toBeLessThanOrEqual(36);
    const rows = many(40, (at) => failsThere(`test_a.py::test_${at}`));
    const findings = rows.map(({ id }, at) => ({ ...findingOf(id, HOST, `env:V${at % 8}`), reproduce: null }));
    const screen = screenOf(compared([hostOf(HOST, far, rows)], { findings, experiments }));
    expect(screen.match(/\n\n {2}5 tests +env:V\d +confirmed/g)).toHaveLength(8);
  });
});

test('an id with long parameters keeps the name of its function', () => {
  const id = `tests/test_a.py::test_the_name_of_the_function[${'case-'.repeat(40)}end]`;
  expect(from('Outcomes', screenOf(compared([hostOf('box', LAPTOP, [failsThere(id)])])))).toMatchInlineSnapshot(`
    "
    Outcomes       1 of 1,203 tests differs
                                                              local      box
      tests/test_a.py::test_the_name_of_the_function[case-case…e-case-case-case-end]
                                                              passed     failed

    Logs           .twinrun/runs/20310102T030405.678-12345
    "
  `);
});

test('a terminal gets a problem broken between words, and its command whole', () => {
  const command = `twinrun -H box ${'--allow something '.repeat(6)}-- .`;
  const problem = { code: 'x', message: `${'Several words '.repeat(8)}end.`, hint: `Do this. Or run: ${command}` };
  const lines = problemText([problem], { ...PLAIN, isTerminal: true }).split('\n');
  expect(lines.slice(1)).toEqual([
    '  Several words Several words Several words end.',
    '  Do this.',
    `  Or run: ${command}`,
    '',
  ]);
  expect(problemText([problem], PLAIN).split('\n')).toHaveLength(3);
});

test('why gives no advice on a field that it ruled out for every test', () => {
  const decisionOn = (rows: TestRow[]) => {
    const findings = [{ ...findingOf(DAY.id, 'box', 'umask'), ruledOut: ['timezone'] }];
    const result = compared([hostOf('box', TOKYO, rows)], { findings, experiments: { runs: 30, stopped: null } });
    return screenOf(result) + resultMarkdown(result);
  };
  expect(decisionOn([DAY])).not.toContain('TZ=UTC');
  expect(decisionOn([DAY, failsThere('test_a.py::test_not_tried')])).toContain('TZ=UTC');
});

test.each([
  ['only the first side', [true, false], ['local']],
  ['only the second of two files', [false, true], ['box']],
  ['both of two files', [true, true], []],
  ['one side, and nothing is known of the other', [true, undefined], []],
  ['this machine, and only a later host answered', [true, undefined, false], ['local']],
])('the note on a terminal is true where it was on %s', (_, terminals, named) => {
  const sides = terminals.map((terminal, at) => sideOf(at ? 'box' : 'local', { receipt: { ...LAPTOP, terminal } }));
  const screen = screenOf(compared([hostOf('box', LAPTOP, [DAY])], { sides }));
  expect(screen.match(/\w+(?=: only here did the tests have a terminal)/g) ?? []).toEqual(named);
});

test('a long value keeps the part in which the sides differ', () => {
  const inFolder = (name: string) => ({
    ...LAPTOP,
    cwd: { path: '/shop', relative: `${'folder/'.repeat(30)}${name}` },
  });
  const host = hostOf('box', LAPTOP, [], compareReceipts(inFolder('one'), inFolder('two')));
  expect(screenOf(compared([host]))).toMatch(/cwd +….*\/one +….*\/two /);
});

test('doctor fits a screen, and shows each field in its verdict', () => {
  const locale = { declared: {}, reported: '', categories: { LC_CTYPE: 'POSIX' }, utf8Mode: true };
  const there = {
    ...TOKYO,
    locale,
    lock: { hash: 'def' },
    hashseed: { declared: null, effective: null },
    interpreter: { implementation: 'CPython', version: '3.9', executable: '/bin/python' },
    cwd: { path: '/shop/sub', relative: 'sub' },
    ignored_file: ['a', 'b'],
    cpu_count: 2,
  };
  const diff = compareReceipts({ ...LAPTOP, ignored_file: [], cpu_count: 8 }, there);
  const sides = [sideOf('local', { receipt: LAPTOP }), sideOf('box', { receipt: there })];
  const comparisons = [hostOf('box', there, [], { ...diff, outcomes: null })];
  const result = makeResult('doctor', 'pass', { sides, comparisons, next: 'twinrun doctor --mirror' });
  const rows = screenRows(resultText(result, PLAIN) + closingText(result, PLAIN));
  expect(rows.length).toBeLessThanOrEqual(24);
  expect(rows.join('\n')).toMatch(
    /also differ +packages \(roundel\).*not a fair twin: differs in interpreter, packages/s,
  );
});

test.each([2, 3, 5, 12, 40])('doctor fits a screen with %i hosts, and leads with those that are not ready', (count) => {
  const codes = ['connection-refused', 'pytest-missing', 'auth-failed', 'import-failed', 'setup-failed'];
  const hosts = many(count, (at) => {
    const hint = 'This is what can be done about it. '.repeat(4);
    const error = at % 2 ? { code: `${codes[at % 5]}`, message: `host-${at} has a fault.`, hint } : null;
    const receipt = error ? null : { ...TOKYO, lock: { hash: `${at}` }, order: { digest: 'a', count: at } };
    const faulty = error && { verdict: 'incomplete' as const, error, fields: [], decisions: [] };
    const comparison = hostOf(`host-${at}`, receipt ?? LAPTOP, [], { outcomes: null, ...faulty });
    return { comparison, side: sideOf(`host-${at}`, { receipt, error }) };
  });
  const local = sideOf('local', { receipt: { ...LAPTOP, order: { digest: 'a', count: 1 } } });
  const result = makeResult('doctor', 'incomplete', {
    sides: [local, ...hosts.map(({ side }) => side)],
    comparisons: hosts.map(({ comparison }) => comparison),
    next: 'twinrun doctor',
  });
  const shown = (style: typeof PLAIN) =>
    resultText(result, style) + problemText(shownProblems(result, style), style) + closingText(result, style);
  const short = shown(PLAIN);
  expect(screenRows(short).length).toBeLessThan(24);
  expect(short).toMatch(/host-1 has a fault.*\nVerdict +host-1\b[^:]* not ready/s);
  const [rows = '', verdicts = ''] = short.split('\nVerdict');
  const numbersBefore = (words: string) =>
    [...verdicts.matchAll(new RegExp(`host-(\\d+)[^:]* ${words}`, 'g'))].map(([, at]) => at);
  for (const at of numbersBefore('not ready')) expect(rows).toContain(`host-${at} has a fault`);
  const unfair = numbersBefore('not a fair twin');
  for (const at of unfair) expect(rows).toMatch(new RegExp(`JST-9.* abc +(host-${at}: )?${at} +differs.*roundel`, 's'));
  // A host that there is no room for is named, and gets no verdict.
  expect([unfair.length, /^Left out +host-/m.test(rows)]).toEqual(
    count <= 5 ? [Math.ceil(count / 2), false] : [0, true],
  );
  const whole = shown({ ...PLAIN, verbose: true });
  expect(whole.match(/has a fault/g)).toHaveLength(Math.floor(count / 2));
  expect(whole.match(/not a fair twin/g)).toHaveLength(Math.ceil(count / 2));
});

test('doctor calls no host a fair twin while a field that counts could not be read', () => {
  const verdictOn = (...unread: (keyof Receipt)[]) => {
    const whole = { ...LAPTOP, source: { digest: 'a', differing: [], foreign: [] }, plugins: {} };
    const there = Object.fromEntries(Object.entries(whole).filter(([key]) => !unread.some((each) => each === key)));
    const comparisons = [hostOf('box', LAPTOP, [], { ...compareReceipts(whole, there), outcomes: null })];
    const result = makeResult('doctor', 'pass', { sides: [sideOf('local')], comparisons });
    return closingText(result, { ...PLAIN, width: 200 }).trim();
  };
  expect(verdictOn('lock', 'umask')).toBe('Verdict        box is a fair twin');
  expect(verdictOn('timezone', 'packages')).toBe(
    'Verdict        box is not known to be a fair twin: timezone, packages could not be read',
  );
});
