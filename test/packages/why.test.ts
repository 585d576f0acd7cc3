import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeEnvironment, moduleOf, serveIndex } from '../../scripts/packages/index.ts';
import { answers, expectReproduced } from '../support/findings.ts';
import { pythonOf } from '../support/pythons.ts';
import { PYTHON, Scene } from '../support/scene.ts';
import { drift, FILES, idle, levy, SWAP } from './scenes.ts';

test('a package with a variable is one cause, and a package that is enough alone is an alternative', async () => {
  const flag = (name: string, version: string) =>
    moduleOf(name, version, `NEW = ${version === '2' ? 'True' : 'False'}\n`);
  const { scene } = await drift({
    files: {
      'test_both.py': `import os, levy, toll
def test_together(): assert not (levy.NEW and "REGION" in os.environ)
def test_either(): assert not (toll.NEW or "REGION" in os.environ)
`,
    },
    here: [flag('levy', '1'), flag('toll', '1')],
    there: [flag('levy', '2'), flag('toll', '2')],
    index: [flag('levy', '2'), flag('toll', '2')],
    hostEnv: { REGION: 'north' },
  });

  const result = await scene.json(SWAP);

  expect(answers(result)).toEqual(['test_either: confirmed packages', 'test_together: confirmed env:REGION+packages']);
  expect(result.findings).toMatchObject([
    { packages: ['levy'] },
    { packages: ['toll'], alternatives: [{ causes: ['env:REGION'] }] },
  ]);
});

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

  const result = await scene.json(['why']);

  expect(result.findings).toMatchObject([
    { packages: ['levy'], detail: expect.stringMatching(/; levy-core had to be swapped with it$/) },
  ]);
  await expectReproduced(scene, result.findings);
});

test('tells the interpreter from the packages, after a refusal that leads there', async (context) => {
  const [older, newer] = [pythonOf('middle', context), pythonOf('plugins', context)];
  const scene = new Scene({
    ...FILES,
    'test_python.py': 'import sys\ndef test_minor(): assert sys.version_info < (3, 13)\n',
  });
  const local = await makeEnvironment(older, join(scene.base, 'here'), [levy('1.2')]);
  const remote = await makeEnvironment(newer, join(scene.base, 'there'), [levy('2.0')], older);
  scene.configure({ local: { python: local.python } });
  const host = await scene.addHost('box', { entry: { python: remote.python } });
  await serveIndex(PYTHON, scene.home, 'pip', [levy('2.0')]);
  await serveIndex(PYTHON, host.home, 'pip');
  const refusal = await scene.twinrun([]);
  expect([refusal.code, refusal.out]).toEqual([4, expect.stringContaining('next: twinrun why --allow interpreter\n')]);
  symlinkSync(newer, join(scene.base, 'bin/python3.14'));

  const result = await scene.json([...SWAP, '--allow', 'interpreter']);

  expect(answers(result)).toEqual(['test_minor: confirmed interpreter', 'test_rate: confirmed packages']);
  expect(result.findings[0]?.detail).toMatch(
    /^passes with CPython 3\.12\.\d+ \(local\), fails with CPython 3\.14\.\d+ \(box\)$/,
  );
  expect(result.findings.map(({ reproduce }) => reproduce?.includes('-H'))).toEqual([false, false]);
  await expectReproduced(scene, result.findings);
});

test('no package is blamed if an unchanged throwaway environment already behaves otherwise', async () => {
  const { scene } = await drift({
    files: { 'test_home.py': 'import sys\ndef test_prefix(): assert sys.prefix.endswith("/here")\n' },
    here: [idle('1')],
    there: [idle('2')],
    index: [idle('2')],
  });

  const { findings } = await scene.json(SWAP);

  expect(findings.map(({ kind }) => kind)).not.toContain('confirmed');
});
