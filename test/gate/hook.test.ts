import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Scene } from '../support/scene.ts';
import { receiptOf, SHOP } from './receipts.ts';

test('the pre-push hook of the docs lets only tested commits through', async () => {
  const doc = readFileSync(new URL('../../docs/gate.md', import.meta.url), 'utf8');
  const scene = new Scene(SHOP);
  scene.write({ '.git/hooks/pre-push': /```sh\n(#!.*?)```/s.exec(doc)?.[1] ?? '' });
  scene.git('init', '-q', '--bare', '../origin');
  const push = (branch: string) => scene.shell(`git push ../origin HEAD:refs/heads/${branch}`);

  expect((await push('first')).code).toBe(0);
  const { nonce } = receiptOf(scene);
  expect((await push('second')).code).toBe(0);
  expect(receiptOf(scene).nonce).toBe(nonce);

  scene.write({ 'shop.py': 'def total():\n    return 40\n' });
  expect((await push('third')).err).toContain('commit, stash or ignore');
  scene.commit();
  expect((await push('third')).err).toContain('The run failed');
  expect(scene.git('ls-remote', '../origin')).not.toContain('third');
});
