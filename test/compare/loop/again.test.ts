import { expect, test } from 'vitest';
import type { Result } from '../../../src/result/index.ts';
import { resultOf } from '../../commands/call.ts';
import { diverging, PASSING, Scene } from '../../support/scene.ts';
import { allText } from '../../support/watch.ts';

const cart = (check: string, name = 'test_zone') =>
  `import os, pytest\n\ndef test_fine():\n    pass\n\ndef ${name}():\n    assert ${check}\n`;
const ON_HOST_ONLY = '"SIDE" not in os.environ';

const counts = (result: Result) => result.sides.map((side) => [side.name, side.counts]);

test('a bare --again repeats the last run with its failures alone, from any folder, and then runs every test', async () => {
  const scene = new Scene({ ...PASSING, 'pytest.ini': '', 'tests/unit/test_cart.py': cart(ON_HOST_ONLY) });
  scene.configure({ hosts: { box: { env: { SIDE: 'box' } }, gone: { exec: ['no-such-program'] } } });
  const none = await resultOf(scene, ['--again']);
  expect([none.exitCode, none.error?.code]).toEqual([2, 'no-run']);

  const typed = '-H box --include /made.py --parallel -- unit';
  await resultOf(scene, typed.split(' '), { cwd: 'tests' });
  // A later result without outcomes is passed over.
  await resultOf(scene, ['run', '-H', 'gone']);
  const still = await resultOf(scene, ['--again']);
  expect(diverging(still)).toEqual({ 'tests/unit/test_cart.py::test_zone': ['passed', 'failed'] });
  expect(counts(still)).toEqual([
    ['local', { passed: 1, deselected: 1 }],
    ['box', { failed: 1, deselected: 1 }],
  ]);

  scene.write({ 'tests/unit/test_cart.py': cart('True') });
  const mended = await resultOf(scene, ['--again', '--receipt', 'stamp.json']);
  expect(mended).toMatchObject({
    verdict: 'pass',
    again: { tests: 1, gone: [] },
    next: `(cd tests && twinrun ${typed})`,
  });
  expect(JSON.parse(scene.read('stamp.json')).subset).toContain('--again');

  const whole = await scene.twinrun(['--again', '--json']);
  expect(whole.err).toContain(
    `Running every test, since none differed or failed last time: twinrun ${typed}, in tests`,
  );
  expect(JSON.parse(whole.out)).toMatchObject({ verdict: 'pass', sides: [{ counts: { passed: 2 } }, {}] });
  expect(JSON.parse(whole.out).again).toBeUndefined();
});

test("no secret is kept or replaced by the shell's value, and a test that has gone is no pass, whatever takes its place", async () => {
  const cases = (values: string) =>
    `import pytest\n\n@pytest.mark.parametrize("x", [${values}])\ndef test_case(x):\n    assert x != "bad"\n`;
  const scene = new Scene({ 'test_cases.py': cases('"bad", "good"') });
  const env = { DB_PASSWORD: 'hunter2-hunter2', SETTINGS: 'shop.dev' };
  const errorOf = async (...args: string[]) => (await resultOf(scene, ['--again', ...args], { env })).error;
  const typed = ['--parallel', '--env', 'SETTINGS=shop.prod', '--', '-o', 'password=hunter2-hunter2'];
  const first = await resultOf(scene, typed, { env });
  expect(allText(`${scene.root}/.twinrun/runs`)).not.toContain('hunter2');
  expect([await errorOf('--', '-q'), await errorOf('--env', 'TZ=UTC')]).toMatchObject([
    { code: 'secret-not-kept', hint: 'Give --env along with --again.' },
    { code: 'secret-not-kept', hint: 'Give the arguments after -- along with --again.' },
  ]);
  const command = first.comparisons[0]?.decisions.find((each) => each.command)?.command ?? '';
  expect(await scene.shell(command, { env })).toMatchObject({
    code: 2,
    err: expect.stringContaining('lacks its value'),
  });

  scene.write({ 'test_cases.py': cases('"good"') });
  const gone = { exitCode: 5, error: { code: 'tests-gone' }, again: { gone: ['test_cases.py::test_case[bad]'] } };
  expect(await resultOf(scene, ['--again', '--env', 'TZ=UTC', '--', '-q'])).toMatchObject(gone);
  expect(await resultOf(scene, ['--again'])).toMatchObject(gone);
});

test('a test that the arguments still leave out is not said to be gone, and one that is now skipped is no pass', async () => {
  const tests = (one: string, two = 'False') =>
    `import pytest\ndef test_one():\n    assert ${one}\ndef test_two():\n    assert ${two}\n`;
  const scene = new Scene({ 'test_a.py': tests('False') });
  await resultOf(scene, ['run']);
  await resultOf(scene, ['--again', '--parallel', '--', '-k', 'one']);
  scene.write({ 'test_a.py': tests('True') });
  expect(await resultOf(scene, ['--again'])).toMatchObject({ exitCode: 0, again: { tests: 1, gone: [] } });

  scene.write({ 'test_a.py': tests('True', 'pytest.skip("needs a till")') });
  const { exitCode, error } = await resultOf(scene, ['--again', '--', '-q']);
  expect([exitCode, error?.code, error?.hint]).toEqual([5, 'no-tests', expect.stringContaining('needs a till')]);
});

test('--again does not go with --from', async () => {
  const { code, err } = await new Scene({}, { git: false }).twinrun(['why', '--again', '--from', 'ci.log']);
  expect([code, err]).toEqual([2, expect.stringContaining('--again does not go with it')]);
});
