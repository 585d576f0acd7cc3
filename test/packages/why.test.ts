import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeEnvironment, moduleOf, serveIndex } from '../../scripts/packages/index.ts';
import { searchOnce } from '../explain/real.ts';
import { answers, expectReproduced } from '../support/findings.ts';
import { pythonOf } from '../support/pythons.ts';
import { PYTHON, Scene } from '../support/scene.ts';
import { FILES, levy, SWAP } from './scenes.ts';

test('two sides on this machine need no consent or index, and the root is named, not its companion', async () => {
  const pair = (version: string) => [
    moduleOf(
      'levy',
      version,
      `import levy_core\nassert levy_core.V == "${version}"\nRATE = ${version === '1' ? 19 : 21}\n`,
      { requires: [`levy-core==${version}`] },
    ),
    moduleOf('levy-core', version, `V = "${version}"\n`),
  ];
  const scene = new Scene(FILES);
  const [local, second] = await Promise.all(
    ['1', '2'].map((version) => makeEnvironment(PYTHON, join(scene.base, version), pair(version))),
  );
  scene.configure({ local: { python: local.python }, hosts: { second: { python: second.python } } });
  await serveIndex(PYTHON, scene.home, 'pip');

  const result = await searchOnce(scene, ['why', '--freeze'], { among: [], without: ['others'] });

  expect(result.findings).toMatchObject([
    { packages: ['levy'], detail: expect.stringMatching(/; levy-core had to be swapped with it$/) },
  ]);
  await expectReproduced(scene, result.findings);
});

test('carries the packages over to the other interpreter', async (context) => {
  const other = pythonOf('middle', context);
  const scene = new Scene({
    'test_python.py': 'import sys, levy\ndef test_minor(): assert sys.version_info[:2] != (3, 12)\n',
  });
  const local = await makeEnvironment(PYTHON, join(scene.base, 'here'), [levy('1.2')]);
  const remote = await makeEnvironment(other, join(scene.base, 'there'), [levy('1.2')], PYTHON);
  scene.configure({ local: { python: local.python } });
  const host = await scene.addHost('box', { entry: { python: remote.python } });
  await serveIndex(PYTHON, scene.home, 'pip');
  await serveIndex(PYTHON, host.home, 'pip');
  symlinkSync(other, join(scene.base, 'bin/python3.12'));

  const result = await searchOnce(scene, [...SWAP, '--allow', 'interpreter'], { among: [], without: ['others'] });

  expect(answers(result)).toEqual(['test_minor: confirmed interpreter']);
  expect(result.findings[0]?.detail).toMatch(
    /^passes with CPython 3\.\d+\.\d+ \(local\), fails with CPython 3\.12\.\d+ \(box\)$/,
  );
  expect(result.findings[0]?.reproduce).not.toContain('-H');
  await expectReproduced(scene, result.findings);
});
