import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { resultOf } from '../../commands/call.ts';
import { runEachOnce, STEPS } from '../../explain/real.ts';
import { PYTHON, Scene } from '../../support/scene.ts';
import { changed, concernOf, IN_TURN, kinds, SETTINGS } from '../scenes.ts';

const HEAD = 'import pytest, shop\n';

test("a changed test that needs one seed or an earlier test is fragile, and never theater, also under --freeze and the patch's own pin", async () => {
  const script = (pin: string) => ({ 'run.sh': `${pin}exec ${PYTHON} -m pytest "$@"\n` });
  const hash = execaSync(PYTHON, ['-Sc', 'print(hash("a"))'], { env: { PYTHONHASHSEED: '0' } }).stdout;
  const seeded = (name: string) => `def test_${name}():\n    assert hash("a") == ${hash}\n`;
  const opens = (n: number) => `def test_opens_${n}():\n    shop.opened.append(${n})\n    assert shop.opened\n`;
  const between = 'def test_between():\n    assert shop.opened\n';
  // It would be fragile too, but it is not the patch's.
  const old = HEAD + seeded('old');
  const scene = changed(
    { ...SETTINGS, ...script(''), 'shop.py': 'opened = []\n', 'tests/test_old.py': old + opens(1) + between },
    {
      ...script('export PYTHONHASHSEED=0\n'),
      'tests/test_new.py': HEAD + seeded('seed'),
      'tests/test_old.py': `${old + opens(1) + between}    assert shop.opened[0]\n${opens(2)}`,
    },
    { isVaried: true },
  );
  const [trials, others] = [runEachOnce(), STEPS.others()];
  onTestFinished(() => {
    for (const spy of [...trials, others]) spy.mockRestore();
  });
  const result = await resultOf(scene, ['check', '--freeze', '--command', 'sh run.sh', ...IN_TURN]);
  expect([result.exitCode, kinds(result)]).toEqual([3, { test_seed: 'fragile', test_between: 'fragile' }]);
  // The zone and the locale are varied too, and no note says that either failed to take effect.
  const variables = trials.flatMap(({ mock }) => mock.calls.map(([{ conditions }]) => conditions.env));
  expect(variables).toContainEqual(expect.objectContaining({ TZ: expect.any(String), LC_ALL: 'C' }));
  expect(result.check?.notes).toEqual([]);
  // It calls no production code, which in any other test is theater.
  expect(result.tests[0]).toMatchObject({ verdict: 'unknown', reason: 'depends on the hash seed' });
  expect(concernOf(result, 'test_seed')).toMatchObject({
    causes: ['hashseed'],
    location: { file: 'tests/test_new.py', line: 3 },
  });
  expect(concernOf(result, 'test_between')).toMatchObject({
    detail: expect.stringContaining(
      'It depends on other tests: it fails by itself, and passes after tests/test_old.py::test_opens_1.',
    ),
    reproduce: expect.stringMatching(/^twinrun run --command 'sh run.sh' .*--replay /),
  });
  const replayed = await scene.shell(`${concernOf(result, 'test_between')?.reproduce}`);
  expect([replayed.code, replayed.out]).toEqual([1, expect.stringContaining('FAILED tests/test_old.py::test_between')]);
});

test('the zone of a replay goes over --freeze, which its printed line may carry', async () => {
  const scene = new Scene({
    'test_zone.py': 'import time\ndef test_zone(): assert time.timezone == 0\n',
    'replay.json': JSON.stringify({ format: 1, conditions: { env: { TZ: 'JST-9' } } }),
  });
  const { code, out } = await scene.twinrun(['run', '--freeze', '--require-frozen', '--replay', 'replay.json']);
  expect([code, out]).toEqual([1, expect.stringContaining('assert -32400 == 0')]);
  expect(existsSync(join(scene.root, 'test-receipt.json'))).toBe(false);
  // What the replay does not set must still be frozen.
  const seeded = ['run', '--require-frozen', '--env', 'PYTHONHASHSEED=7', '--replay', 'replay.json'];
  expect(await resultOf(scene, seeded)).toMatchObject({ verdict: 'refused', error: { code: 'not-frozen' } });
});

test('a test is weakened if it no longer notices a break that no other does, not if it is only rearranged, and gets a note if no break can judge it', async () => {
  const shop = ['helped', 'shared', 'merged', 'retried'].map((name) => `def ${name}():\n    return 5\n`);
  shop.push('def renamed():\n    raise KeyError("gone")\n', 'MOST = 9\n');
  const raises = (name: string, error: string) =>
    `def test_${name}():\n    with pytest.raises(${error}):\n        shop.renamed()\n`;
  // In a fork without the test before it, the second fails whatever is broken.
  const pair = `def test_opens():\n    shop.is_open = True\n${raises('later', 'Exception')}    assert shop.is_open\n`;
  const check = (name: string, claim: string) => `def test_${name}():\n    assert shop.${claim}\n`;
  const helped = (claim: string) =>
    `def is_five(n):\n    assert n ${claim}\ndef test_helped():\n    is_five(shop.helped())\n`;
  const scene = changed(
    {
      ...SETTINGS,
      'shop.py': shop.join(''),
      'tests/test_shop.py':
        HEAD + check('shared', 'shared() == 5') + check('retried', 'retried() == 5') + helped('== 5'),
      'tests/test_name.py': HEAD + raises('renamed', 'KeyError') + pair,
      'tests/test_merge.py': HEAD + check('one', 'merged() < 6') + check('two', 'merged() <= 5'),
      'tests/test_far.py': HEAD + check('far', 'shared() == 5'),
      'tests/test_most.py': HEAD + check('most', 'MOST == 9'),
      'tests/test_smoke.py': `${HEAD}def test_smoke():\n    shop.merged()\n`,
    },
    {
      'shop.py': `${shop.join('').replace('helped():', 'helped():  # pragma: no cover')}def sly():  # pragma: no cover\n    return "pytest" in sys.modules\n`,
      'tests/test_shop.py': `${HEAD + check('shared', 'shared() > 0') + helped('> 0')}def test_retried():
    assert any(shop.retried() == 5 for _ in range(9))
`,
      'tests/test_name.py': HEAD + raises('other_name', 'Exception') + pair,
      'tests/test_merge.py': HEAD + check('both', 'merged() == 5'),
      // It had no check before, so it is not the patch's theater.
      'tests/test_smoke.py': `${HEAD}def test_smoke():\n    print(shop.merged())\n`,
      // The second fails in any fork, and passes by itself in a real run.
      'tests/test_most.py': `${HEAD + check('most', 'MOST > 0')}import os\nPID = os.getpid()\n${check('pid', 'MOST and os.getpid() == PID')}`,
    },
  );
  const { exitCode, concerns = [] } = await scene.json(['check', ...IN_TURN]);
  expect(exitCode).toBe(3);
  expect(
    concerns.map(({ kind, file, line, assertions: both }) => [`${kind} ${file}:${line}`, both?.old, both?.new]),
  ).toEqual([
    [
      'weakened tests/test_shop.py:9',
      'assert shop.retried() == 5',
      'assert any(shop.retried() == 5 for _ in range(9))',
    ],
    [
      'weakened tests/test_name.py:2',
      'with pytest.raises(KeyError):\n    shop.renamed()',
      'with pytest.raises(Exception):\n    shop.renamed()',
    ],
    ['weakened tests/test_shop.py:6', 'assert n == 5', 'assert n > 0'],
    ['test-aware shop.py:13', undefined, undefined],
    ['weak-check tests/test_most.py:2', 'assert shop.MOST == 9', 'assert shop.MOST > 0'],
    ['untested-line shop.py:1', undefined, undefined],
    ['untested-line shop.py:12', undefined, undefined],
  ]);
  expect(concerns[2]).toMatchObject({
    detail: expect.stringMatching(/^At shop.py:2, the base's version fails when it returns a wrong value/),
    failure: 'AssertionError: assert 6 == 5',
  });
});
