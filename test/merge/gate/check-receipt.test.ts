import { expect, test } from 'vitest';
import type { StampedCheck } from '../../../src/merge/gate/schema.ts';
import { Scene } from '../../support/scene.ts';
import { forge, receiptOf, SHOP, verdict } from './receipts.ts';

/** The `check` key of a receipt. The real command's own is tested with the hook. */
function checkFrom(scene: Scene, ref: string, changes: Partial<StampedCheck> = {}): { check: StampedCheck } {
  const commits = { base: scene.git('rev-parse', ref), commit: scene.git('rev-parse', 'HEAD') };
  const rest = { uncommitted: false, command: 'twinrun check', accept: [], concerns: [], concerns_omitted: 0 };
  return { check: { verdict: 'pass', exit_code: 0, ...commits, ...rest, ...changes } };
}

const SILENCED = { kind: 'silenced', blocking: true, detail: 'skipped', test: 'tests/test_shop.py::test_old' };
const FAILED = { verdict: 'fail' as const, exit_code: 1, concerns: [SILENCED] };

test('--require-check wants a check that passed, on the whole change of this branch', async () => {
  const scene = new Scene({ ...SHOP, 'tests/test_old.py': 'def test_old(): pass\n' });
  scene.write({ 'notes.txt': 'one\n' });
  scene.commit();
  scene.git('checkout', '-qb', 'parent');
  scene.git('rm', '-q', 'tests/test_old.py');
  scene.commit();
  scene.git('checkout', '-qb', 'child');
  scene.write({ 'more.py': '' });
  scene.commit();
  await scene.twinrun(['run']);
  const from = (ref: string, changes = {}, rest = {}) =>
    forge(scene, `receipt-${Math.random()}`, { ...checkFrom(scene, ref, changes), ...rest });
  const cases = [
    ['1 check-missing', 'test-receipt.json'],
    ['1 check-failed', from('main', FAILED)],
    ['1 check-base', from('parent')],
    ['0 stamped', from('parent'), '--base', 'parent'],
    ['1 check-base', from('main~1')],
    ['1 check-base', from('main', { base: 'f'.repeat(40) })],
    ['2 bad-ref', from('main'), '--base', 'nowhere'],
  ];
  const found = await Promise.all(cases.map(([, ...args]) => verdict(scene, [...args, '--require-check'])));
  expect(found).toEqual(cases.map(([expected]) => expected));

  const concerns = [{ ...SILENCED, kind: 'rewritten', blocking: false, accepted: true }];
  const part = from('main', { accept: ['tests'], concerns }, { subset: ['-k total'] });
  const shown = await scene.twinrun(['verify', part, '--require-check'], { env: { COLUMNS: '200' } });
  expect(shown.code).toBe(0);
  expect(shown.out).toContain(
    `for that subset only, on the change since ${scene.git('rev-parse', '--short=12', 'main')}`,
  );
  expect(shown.out).toContain('Accepted       tests/test_shop.py::test_old, by --accept tests');

  expect(await scene.json(['verify', from('main', FAILED)])).toMatchObject({
    exitCode: 0,
    gate: { notes: ['This receipt is no approval to merge: its check exited 1.'] },
  });

  const late = from('parent');
  scene.git('branch', '-m', 'main', 'trunk');
  expect(await scene.json(['verify', late, '--require-check'])).toMatchObject({
    exitCode: 0,
    gate: { notes: [expect.stringContaining('this clone lacks the default branch')] },
  });
  scene.git('branch', 'main');
  const notes = async (file: string) => (await scene.json(['verify', file, '--require-check'])).gate?.notes;
  expect(await notes(late)).toEqual([expect.stringContaining('merged already')]);
  expect(await notes(from('HEAD'))).toEqual([expect.stringContaining('no change to look at')]);
});

test('only the base can exclude code that the branch changes', async () => {
  const scene = new Scene(SHOP);
  scene.configure({ exclude: ['./vendor/'] });
  scene.write({ 'vendor/lib.py': '' });
  await scene.twinrun(['run']);
  const verified = () => verdict(scene, [forge(scene, 'checked', checkFrom(scene, 'main')), '--require-check']);
  expect(await verified()).toBe('1 check-excluded');
  scene.write({ 'hosts.json': '{ "exclude": ["vendor"] /* agreed */ }' });
  scene.git('add', 'hosts.json');
  scene.git('commit', '-qm', 'Exclude');
  expect(await verified()).toBe('0 stamped');
});

test("a passing run keeps a check's receipt, and whatever replaces it says so", async () => {
  const scene = new Scene({
    ...SHOP,
    'tests/test_odd.py': 'import os\ndef test_odd():\n    assert "ODD" not in os.environ\n',
  });
  await scene.twinrun(['run']);
  const receipt = (changes = {}, rest = {}) =>
    scene.read(forge(scene, 'checked', { ...checkFrom(scene, 'main', changes), ...rest }));
  const [passed, failed, partial] = [receipt(), receipt(FAILED), receipt({}, { subset: ['-k total'] })];
  const after = async (text: string, ...args: string[]) => {
    scene.write({ 'test-receipt.json': text });
    return (await scene.twinrun(args, { env: { COLUMNS: '200' } })).out;
  };

  expect(await after(passed, 'run', '--', '-k', 'other')).toContain('test-receipt.json: kept');
  expect(scene.read('test-receipt.json')).toBe(passed);
  expect(await after(failed, 'run')).toMatch(/kept.*did not pass.*no approval/s);

  for (const [why, text, ...args] of [
    ['this run did not pass', passed, 'run', '--env', 'ODD=1'],
    ['--nonce asks for a new one', passed, 'run', '--nonce', '7'],
    ['this run was frozen', passed, 'run', '--freeze'],
    ['it covered only a subset', partial, 'run'],
  ]) {
    expect(await after(text ?? '', ...args)).toContain(`The check's receipt is gone, as ${why}`);
    expect(receiptOf(scene).check).toBeUndefined();
  }
  scene.write({ 'more.py': '' });
  expect(await after(passed, 'run')).toContain('is gone, as the source has changed. Run `twinrun check` again');

  scene.write({ 'test-receipt.json': passed });
  expect((await scene.twinrun(['run', '--config', 'nowhere.json'])).err).toContain('gone, as this run did not finish');
  expect(await verdict(scene)).toBe('2 receipt-missing');
});
