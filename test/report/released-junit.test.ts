import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { Scene } from '../support/scene.ts';

const stored = (name: string) => readFileSync(new URL(`../stored/${name}`, import.meta.url), 'utf8');

test('a receipt whose lost JUnit file had `skipped` on its root is accepted after a rerun', async () => {
  const files = Object.fromEntries(['pytest.ini', 'test_shop.py'].map((name) => [name, stored(`project/${name}`)]));
  const scene = new Scene({ ...files, 'test-receipt.json': stored('stamped-receipt.json') }, { git: false });
  expect((await resultOf(scene, ['verify'])).error?.code).toBe('junit-missing');
  expect(await resultOf(scene, ['verify', '--rerun'], { env: { TZ: 'JST-9' } })).toMatchObject({
    error: null,
    exitCode: 0,
  });
  expect((await resultOf(scene, ['verify'])).error).toBeNull();
});
