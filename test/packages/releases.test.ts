import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { moduleOf } from '../../scripts/packages/index.ts';
import { expectReproduced } from '../support/findings.ts';
import { drift, FILES, fingerprint, idle, levy, RELEASES, SWAP } from './scenes.ts';

test.for(['pip', 'uv'])(
  'names the package and its first bad release through %s, and fails here',
  async (tool, context) => {
    const { scene, local, remote } = await drift({
      files: FILES,
      here: [levy('1.2'), idle('1')],
      there: [levy('2.0'), idle('2')],
      index: [...RELEASES, idle('2')],
      uv: tool === 'uv' ? context : undefined,
    });
    const environments = () => Promise.all([local, remote].map(({ site }) => fingerprint(scene, site)));
    const before = await environments();

    const result = await scene.json(SWAP);

    expect(result.findings).toMatchObject([
      {
        kind: 'confirmed',
        causes: ['packages'],
        packages: ['levy'],
        detail: 'passes with levy 1.2 (local), fails with levy 2.0 (box)',
        releases: [
          {
            package: 'levy',
            lastGood: '1.9',
            firstBad: '1.10',
            requirement: tool === 'uv' ? 'levy<=1.9' : 'levy<1.10',
          },
        ],
        reproduce: expect.stringMatching(/^twinrun run --replay /),
      },
    ]);
    expect((await scene.twinrun(['show'])).out).toContain(
      'first bad release: levy 1.10, after 1.9. To pass, require levy<',
    );
    await expectReproduced(scene, result.findings);
    expect(await environments()).toEqual(before);
    expect(existsSync(join(scene.root, '.twinrun/packages'))).toBe(true);
    await scene.json(['clean']);
    expect((await scene.shell(`find ${scene.root} ${scene.base}/tmp -name 'levy*'`)).out).toBe('');
  },
);

test('a release with no wheel, or with requirements that no side meets, is untested, also in a venv without pip', async () => {
  const { scene, local } = await drift({
    files: FILES,
    here: [levy('1.2')],
    there: [levy('2.0')],
    index: [levy('1.2'), { ...levy('1.10'), requires: ['absent'] }, levy('2.0')],
  });
  appendFileSync(join(scene.home, 'index/levy/index.html'), '<a href="levy-1.11.tar.gz">levy-1.11.tar.gz</a>');
  rmSync(join(local.site, 'pip'), { force: true });

  expect((await scene.json(SWAP)).findings[0]?.releases).toEqual([
    { package: 'levy', lastGood: '1.2', firstBad: '2.0', requirement: 'levy<=1.2', untested: ['1.10', '1.11'] },
  ]);
});

test('an index that has only current releases says nothing of the first bad one', async () => {
  const index = [levy('2.0'), levy('2.1')];
  const { scene } = await drift({ files: FILES, here: [levy('1.2')], there: [levy('2.0')], index });

  const [finding] = (await scene.json(SWAP)).findings;

  expect(finding).toMatchObject({ kind: 'confirmed', packages: ['levy'] });
  expect(finding?.releases).toBeUndefined();
});

test('a companion is named once a release in between shows that the outcome follows it', async () => {
  const model = (version: string, range: string) => moduleOf('model', version, '', { requires: [`levy${range}`] });
  const [old, current] = [model('1.0', '<2'), model('2.0', '>=2')];
  const { scene } = await drift({
    files: FILES,
    here: [levy('1.2'), old],
    there: [levy('2.0'), current],
    index: [levy('1.2'), levy('1.3'), levy('2.0'), old, model('1.5', '>=1'), current],
  });

  expect((await scene.json(SWAP)).findings).toMatchObject([
    {
      packages: ['levy'],
      detail: 'passes with levy 1.2 (local), fails with levy 2.0 (box); model had to be swapped with it',
      releases: [{ package: 'levy', lastGood: '1.3', firstBad: '2.0' }],
    },
  ]);
});
