import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/limits.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';
import { allText } from '../support/watch.ts';

const FAKE = join(import.meta.dirname, 'fake_agent.py');
const SMALL_HEAP = { NODE_OPTIONS: '--max-old-space-size=400' };

function addFakes(scene: Scene, modes: string[]): void {
  for (const mode of modes) scene.configure({ hosts: { [mode]: { exec: [PYTHON, FAKE, mode], python: PYTHON } } });
}

function controlCharacters(text: string): string[] {
  return [...new Set(text.match(/[^\P{C}\n\t]/gu))];
}

test('each bad message ends that host alone, with no pass and no control character', async () => {
  const scene = new Scene(PASSING);
  const expected = {
    oversized: 'protocol-error',
    'unknown-kind': 'protocol-error',
    'not-json': 'protocol-error',
    'wrong-shape': 'protocol-error',
    'many-secrets': 'protocol-error',
    'error-text': 'workspace-failed',
    'last-words': 'connection-lost',
    'other-file': 'protocol-error',
    'bad-event': 'protocol-error',
    'endless-event': 'protocol-error',
    'no-tests-run': 'no-tests',
    honest: 'pass',
  };
  addFakes(scene, Object.keys(expected));
  const { code, out, err } = await scene.twinrun(['--json', '--verbose'], { env: SMALL_HEAP });
  const comparisons: { host: string; verdict: string; error?: { code: string } }[] = JSON.parse(out).comparisons;
  expect(Object.fromEntries(comparisons.map(({ host, verdict, error }) => [host, error?.code ?? verdict]))).toEqual(
    expected,
  );
  expect([3, 5]).toContain(code);
  expect(err).toContain('over the limit of 16 MB');
  expect(controlCharacters(out + err)).toEqual([]);
});

test('control characters in a receipt, a test id, a failure or the output reach no screen or file', async () => {
  const scene = new Scene({ 'test_a.py': 'def test_a():\n    print("\\x1b[2Jsaid")\n    assert "a\\x1b[1A" == "b"\n' });
  addFakes(scene, ['control']);
  const { out, err } = await scene.twinrun(['--verbose', '--allow', 'interpreter']);
  expect(out).toContain('\\x1b[2J');
  const live = await scene.twinrun(['run', '-H', 'control']);
  expect(live.out).toContain('said');
  const kept = Buffer.from(allText(join(scene.root, '.twinrun/runs')), 'latin1').toString();
  expect(controlCharacters(out + err + live.out + live.err + kept)).toEqual([]);
});

test('floods are cut short, and a run that the host never ends is given up', async () => {
  const scene = new Scene(PASSING);
  addFakes(scene, ['flood', 'endless-tests']);
  const flooded = scene.json([], { env: SMALL_HEAP });
  const other = new Scene(PASSING);
  addFakes(other, ['never-ends']);
  const stuck = other.json(['run', '-H', 'never-ends', '--timeout', '0.5'], { env: { TWINRUN_PATIENCE: '4' } });

  const [, flood, endless] = (await flooded).sides;
  expect(flood?.counts).toEqual({ passed: 1 });
  expect(statSync(flood?.log ?? '').size).toBeLessThanOrEqual(LIMITS.logBytes);
  const kept = ['asked.json', 'endless-tests.log', 'flood.log', 'local.log', 'result.json', 'tests.json'];
  expect(readdirSync(dirname(flood?.log ?? '')).sort()).toEqual(kept);
  expect(endless?.error?.message).toContain('more than 500,000 tests');
  expect(await stuck).toMatchObject({ exitCode: 5, error: { code: 'host-stuck' } });
});
