import { resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PYTHON } from '../support/scene.ts';

test("the Python's own tests pass", async () => {
  const env = { PYTHONPATH: resolve(import.meta.dirname, '../../src/python') };
  const args = ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', import.meta.dirname];
  const { exitCode, all } = await execa(PYTHON, args, { env, all: true, reject: false });
  expect(exitCode, all).toBe(0);
  // A skip here would not show among vitest's.
  expect(all).toMatch(/^\d+ passed(?:, \d+ warnings?)? in /m);
});
