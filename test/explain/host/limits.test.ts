import { expect, test } from 'vitest';
import { ACROSS_RUNS } from '../../support/across-runs.ts';
import { answers, findingOf } from '../../support/findings.ts';
import { makeFolder } from '../../support/folder.ts';
import { Scene, SYSTEM_PATH } from '../../support/scene.ts';
import { searchOnce } from '../real.ts';

const ZONE_TEST = 'import time\ndef test_zone(): assert time.timezone == 0\n';
const TOKYO = { env: { TZ: 'JST-9' } };

const COUNTED = `${ACROSS_RUNS}RUN = turn()\n`;

test('Ctrl-C among the rates keeps what they show, and a line that repeats the test', async () => {
  // One failure in the first comparison leads straight to the rates, and each pair then has another.
  const body = 'assert RUN > 1 and (RUN < 5 or RUN % 2)';
  const scene = new Scene({ 'test_dice.py': `${COUNTED}def test_dice(): ${body}\n` });

  const running = scene.start(['why', '--freeze', '--repeat', '2', '--verbose']);
  let said = '';
  running.stderr.on('data', (text) => {
    said += text;
    if (/pair 2,/.test(said) && !running.killed) running.kill('SIGINT');
  });
  const { exitCode, stdout } = await running;

  expect(exitCode).toBe(130);
  expect(stdout).toMatch(
    /1 test +flaky\n +it fails \d of \d[^;]*;\s+the\s+search\s+for\s+a\s+cause\s+was\s+cut\s+short/,
  );
  expect(said).toMatch(/Measuring that takes about 200 runs, or \d+ \w+\.\s+twinrun\s+stops\s+after\s+10\s+minutes/);
  expect(stdout).toMatch(/reproduce: twinrun run .*--replay \S+ --repeat \d+\n/);
});

test('a secret that a conftest needs is unset where it is, and neither travels nor shows', async () => {
  // No experiment moves the folder in which a side's agent keeps its files.
  const theirs = makeFolder();
  const scene = new Scene({
    'test_day.py': ZONE_TEST,
    'conftest.py': `${ACROSS_RUNS}
if ("can" + "ary" if SCRATCH.startswith("${theirs}") else "host-only") in repr(dict(os.environ)):
    __import__("shutil").rmtree(SCRATCH)  # The side cannot go on, so the search is stopped.
os.environ["API_TOKEN"]
`,
  });
  await scene.addHost('box', {
    env: { TMPDIR: theirs, PATH: `${SYSTEM_PATH}:/host-only`, PYTHONWARNINGS: 'ignore::host-only.Warning' },
  });
  const env = { API_TOKEN: 'canary-7f3a9c1e' };

  const result = await searchOnce(scene, ['why'], { env });

  expect(answers(result)).toEqual(['conftest.py: confirmed env:API_TOKEN']);
  expect(result.findings[0]?.reproduce).toMatch(/^twinrun run --replay /);
  expect([result.experiments?.stopped, result.findings[0]?.alternatives]).toEqual([null, undefined]);
  expect(JSON.stringify(result)).not.toContain(env.API_TOKEN);
  expect((await scene.shell('grep -r canary .twinrun')).code).toBe(1);
});

test('a spent budget still gives a result, and claims nothing', async () => {
  const scene = new Scene({ 'test_day.py': ZONE_TEST });

  const result = await searchOnce(scene, ['why', '--budget', '0.01'], TOKYO);

  expect(result).toMatchObject({ exitCode: 3, experiments: { stopped: 'the budget ran out' } });
  expect(result.findings).toMatchObject([{ kind: 'unexplained', unfinished: true, causes: [], reproduce: null }]);
});

test('Ctrl-C keeps the causes that are known, and for a likely one a line that collects one file', async () => {
  const scene = new Scene({
    ...Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`test_m${n}.py`, 'def test_m(): pass\n'])),
    'test_day.py': `${ZONE_TEST}import os\ndef test_second(): assert not os.environ.get("CI")\n`,
  });
  scene.configure({ hosts: { box: { env: { TZ: 'JST-9', CI: 'true' } } } });

  const result = await searchOnce(scene, ['why'], { interruptAt: 'Likely cause, not yet confirmed: env:CI' });

  expect([result.exitCode, result.verdict]).toEqual([130, 'interrupted']);
  expect(answers(result)).toEqual(['test_second: unexplained', 'test_zone: confirmed timezone']);
  const { detail, unfinished, reproduce } = findingOf(result, 'test_second');
  expect([detail, unfinished]).toEqual(['the search was cut short; env:CI is suspected, and not confirmed', true]);
  expect((await scene.shell(reproduce ?? '')).out).toMatch(/collected 2 items\n.*FAILED test_day.py::test_second/s);
});
