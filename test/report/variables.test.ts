import { expect, test } from 'vitest';
import { THERE } from '../suites/suite.ts';
import { PASSING, Scene } from '../support/scene.ts';

test('TERM and a crowd of ordinary variables are only counted, and a report never replaces source', async () => {
  const scene = new Scene(PASSING);
  const env = { TERM: 'xterm', APP_A: '1', APP_B: '1', APP_C: '1', APP_D: '1' };
  scene.configure({ hosts: { second: { ...THERE, env } } });
  const { out } = await scene.twinrun(['--freeze']);
  expect(out).not.toMatch(/env:|no field differs|No known difference/);
  expect(out).toMatch(/also differ +5 variables.*Only variables are known to differ/s);
  expect((await scene.twinrun(['show', '--verbose'])).out).toMatch(/env:APP_D.*env:TERM/s);

  const slip = await scene.twinrun(['show', '--markdown', 'test_ok.py']);
  expect([slip.code, scene.read('test_ok.py')]).toEqual([2, PASSING['test_ok.py']]);
});
