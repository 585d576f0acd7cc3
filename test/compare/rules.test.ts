import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { field, PASSING, PYTHON, Scene } from '../support/scene.ts';
import { Watch } from '../support/watch.ts';

test('--strict refuses drift and stops the tests, though --allow names another field', async () => {
  const scene = new Scene({ 'test_wait.py': 'import watch\ndef test_wait():\n    watch.wait()\n' });
  const watch = new Watch(scene);
  scene.configure({ hosts: { tokyo: { env: { TZ: 'JST-9' } } } });
  const strict = await scene.json(['--strict', '--allow', 'hashseed']);
  expect(strict).toMatchObject({ exitCode: 4, error: { code: 'strict' }, comparisons: [{ outcomes: null }] });
  expect(strict.error?.message).toContain('differs in timezone,');
  expect(strict.sides.map(({ counts }) => counts)).toEqual([{}, {}]);
  await watch.expectNothingLeft();
});

test('--require-frozen refuses only the side that is not, and --allow lets a field past --strict', async () => {
  const scene = new Scene(PASSING);
  scene.configure({ hosts: { tokyo: { env: { TZ: 'JST-9' } }, seeded: { env: { PYTHONHASHSEED: '7' } } } });
  const rules = ['--require-frozen', '--strict', '--allow', 'timezone'];
  const result = await resultOf(scene, [...rules, '--parallel'], { env: { PYTHONHASHSEED: '0' } });
  expect(field(result, 'timezone')?.status).toBe('differs');
  expect(result).toMatchObject({ exitCode: 4, error: { code: 'not-frozen' } });
  expect(result.comparisons.map(({ verdict }) => verdict)).toEqual(['pass', 'refused']);
});

test('a freeze that a wrapper undoes, and a command that starts no pytest, are refused', async () => {
  const scene = new Scene({ ...PASSING, 'run.sh': `#!/bin/sh\nTZ=JST-9 exec "${PYTHON}" -m pytest "$@"\n` });
  const thawed = await resultOf(scene, ['--freeze', '--command', './run.sh']);
  expect(thawed).toMatchObject({ exitCode: 4, error: { code: 'freeze-failed' } });
  const empty = await scene.twinrun(['--command', 'echo 1 passed']);
  expect(empty.code).toBe(4);
  expect(empty.out).toContain('withheld');
});
