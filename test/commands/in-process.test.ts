import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PASSING, Scene } from '../support/scene.ts';
import { call } from './call.ts';

test('two commands run at once in one process, each with its own folder and variables', async () => {
  const wants = (name: string) => `import os\ndef test_${name}(): assert os.environ["FRUIT"] == "${name}"\n`;
  const [apple, pear] = [new Scene({ 'test_a.py': wants('apple') }), new Scene({ 'test_p.py': wants('pear') })];
  const [ran, compared] = await Promise.all([
    call(apple, ['run', '--receipt', 'own.json'], { env: { FRUIT: 'apple' } }),
    call(pear, ['compare'], { env: { FRUIT: 'pear' } }),
  ]);
  expect(ran.result).toMatchObject({ verdict: 'pass', gate: { file: join(apple.root, 'own.json') } });
  expect(compared.result.verdict).toBe('pass');
  expect(compared.tests?.second).toMatchObject([{ id: 'test_p.py::test_pear', outcome: 'passed' }]);
  expect([apple, pear].map(({ root }) => existsSync(join(root, 'own.json')))).toEqual([true, false]);

  expect((await call(apple, ['verify', 'own.json'])).result.verdict).toBe('pass');
  // A typing slip does not take the place of the last real result.
  expect((await call(apple, ['run'], { env: { TWINRUN_PATIENCE: 'soon' } })).result.error?.code).toBe('bad-usage');
  expect((await call(apple, ['show'])).result).toMatchObject({ command: 'run', verdict: 'pass' });
  expect((await call(pear, ['show'])).result.command).toBe('compare');
});

test('diff and --replay find their files from the folder of the caller', async () => {
  const scene = new Scene({
    ...PASSING,
    'a.xml': '<testsuite><testcase classname="test_a" name="test_b"/></testsuite>',
    'replay.json': '{ "format": 1, "conditions": {} }',
  });
  expect((await call(scene, ['diff', 'a.xml', 'a.xml'])).result).toMatchObject({ verdict: 'pass', error: null });
  expect((await call(scene, ['run', '--replay', 'replay.json'])).result).toMatchObject({
    verdict: 'pass',
    error: null,
  });
});

test.each([
  [['--serial', '--parallel'], '--serial and --parallel contradict each other.'],
  [['--freeze', '--env', 'TZ=JST-9'], '--env TZ contradicts --freeze, which sets TZ=UTC.'],
  [['--allow', 'timzone'], '--allow timzone: that is not a field that it takes. Did you mean timezone?'],
])('%j is a usage error', async (argv, message) => {
  const { result } = await call(new Scene({}, { git: false }), argv);
  expect(result).toMatchObject({ verdict: 'error', exitCode: 2, error: { code: 'bad-usage', message } });
});

test('an error that quotes a secret is masked', async () => {
  const secret = 'Hn4tw9Qz2kLm7Xv3';
  const { result } = await call(new Scene({}, { git: false }), ['--allow', secret], { env: { SHOP_TOKEN: secret } });
  expect(result.error?.message).toBe('--allow ***: that is not a field that it takes.');
});
