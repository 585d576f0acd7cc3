import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../commands/call.ts';
import { searchOnce } from '../explain/real.ts';
import { expectReproduced } from '../support/findings.ts';
import { drift, FILES, fingerprint, levy, SWAP } from './scenes.ts';

test('names the package and its first bad release through pip, and fails here', async () => {
  const { scene, local, remote } = await drift({
    files: FILES,
    here: [levy('1.2')],
    there: [levy('2.0')],
    index: ['1.2', '1.10', '2.0', '2.1'].map((version) => levy(version)),
  });
  const environments = () => Promise.all([local, remote].map(({ site }) => fingerprint(scene, site)));
  const before = await environments();

  const result = await searchOnce(scene, SWAP, { among: [], without: ['others'] });

  expect(result.findings).toMatchObject([
    {
      kind: 'confirmed',
      causes: ['packages'],
      packages: ['levy'],
      detail: 'passes with levy 1.2 (local), fails with levy 2.0 (box)',
      releases: [
        {
          package: 'levy',
          lastGood: '1.2',
          firstBad: '1.10',
          requirement: 'levy<1.10',
        },
      ],
      reproduce: expect.stringMatching(/^twinrun run --freeze --replay /),
    },
  ]);
  expect((await scene.twinrun(['show'])).out).toContain(
    'first bad release: levy 1.10, after 1.2. To pass, require levy<',
  );
  await expectReproduced(scene, result.findings);
  expect(await environments()).toEqual(before);
  expect(existsSync(join(scene.root, '.twinrun/packages'))).toBe(true);
  await resultOf(scene, ['clean']);
  expect((await scene.shell(`find ${scene.root} ${scene.base}/tmp -name 'levy*'`)).out).toBe('');

  scene.write({ '../replay.json': JSON.stringify({ format: 1, conditions: { packages: { levy: '2.0' } } }) });
  const replay = ['run', '--replay', '../replay.json'];
  expect((await resultOf(scene, replay)).error?.message).toMatch(/^levy 2.0 .*needs --swap-packages/);
  expect((await resultOf(scene, [...replay, '--swap-packages'])).sides).toMatchObject([{ counts: { failed: 1 } }]);
});
