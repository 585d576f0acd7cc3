import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { field, PASSING, Scene } from '../support/scene.ts';

test('a large ignored file of one size on both sides is not called the same', async () => {
  const scene = new Scene({ ...PASSING, '.gitignore': 'rates\n' });
  scene.write({ rates: Buffer.alloc(5_000_000, 1) });
  const setup = 'head -c 5000000 /dev/zero > rates';
  scene.configure({ hosts: { box: { exec: ['env'], dir: `${scene.base}/box`, setup, ...scene.config.local } } });
  const result = await resultOf(scene, ['--', '--collect-only']);
  expect(field(result, 'ignored_file')).toMatchObject({ status: 'unknown', note: 'compared only by size: rates' });
});
