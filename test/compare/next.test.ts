import { split } from 'shlex';
import { expect, test } from 'vitest';
import { optionsOf, parseArgv } from '../../src/cli/parse.ts';
import { addNextCommands } from '../../src/commands/next-commands.ts';
import type { Session } from '../../src/commands/session.ts';
import { rulesOf } from '../../src/commands/settings.ts';
import type { Outcome } from '../../src/outcomes/index.ts';
import type { Receipt } from '../../src/receipt/index.ts';
import { resultText } from '../../src/report/index.ts';
import { judge, makeResult, worstVerdict } from '../../src/result/index.ts';
import { asEvidence } from '../../src/saved/index.ts';
import { resultOf } from '../commands/call.ts';
import { LAPTOP, PLAIN, sideOf } from '../report/results.ts';
import { pythonOf } from '../support/pythons.ts';
import { PASSING, Scene } from '../support/scene.ts';

const HERE: Receipt = { ...LAPTOP, hashseed: { declared: null, effective: null } };
const OLD = { interpreter: { implementation: 'CPython', version: '3.8', executable: '/bin/python' } };
const TOKYO = { timezone: { declared: 'JST-9', tzname: ['JST'], offset: 32_400, offsets: 'b' } };

/** The commands that are offered after `typed`, in a shell whose zone is UTC. The one test passes only here. */
function offeredAfter(typed: string, local: Receipt, hosts: Record<string, Receipt>) {
  const line = parseArgv(split(typed));
  const options = optionsOf(line);
  const rules = rulesOf(options);
  const evidence = (name: string, receipt: Receipt, outcome: Outcome) =>
    asEvidence({ name, receipt, tests: { named: [{ id: 'test_a.py::test_a', outcome, ordinal: 0, seconds: 0 }] } });
  const comparisons = Object.entries(hosts).map(([name, receipt]) =>
    judge(evidence('local', local, 'passed'), evidence(name, receipt, 'failed'), rules),
  );
  const sides = [sideOf('local', { receipt: local })];
  const result = makeResult(line.command, worstVerdict(comparisons.map(({ verdict }) => verdict)), {
    sides,
    comparisons,
  });
  const job = { env: { TZ: 'UTC' }, config: { local: {} }, settings: { command: options.command } };
  const session = { command: line.command, options, rules, job, env: {}, program: () => ['twinrun'] };
  addNextCommands(result, session as unknown as Session, []);
  const aligning = comparisons.flatMap(({ decisions }) => decisions).flatMap(({ command }) => command ?? []);
  const shown = resultText(result, PLAIN).match(/(?<=next: ).*/g);
  return { next: result.next, aligning: [...new Set(aligning)], shown };
}

test('after a refusal for the interpreter, why is offered, and doctor is told all that --strict would refuse', () => {
  const hosts = { second: { ...HERE, ...OLD } };
  expect(offeredAfter('', HERE, hosts)).toMatchObject({ next: undefined, shown: ['twinrun why --allow interpreter'] });
  expect(offeredAfter('doctor --strict', HERE, hosts).next).toBe(
    'twinrun doctor --freeze --strict --allow interpreter --allow hashseed --allow locale',
  );
});

test.each([
  ["--command 'sh run.sh'", TOKYO, ["twinrun --command 'sh run.sh' --freeze --allow timezone"]],
  ["--command 'PYTHONHASHSEED= pytest'", {}, []],
  ['--env TZ=JST-9 --env MODE=fast --require-frozen', {}, ['twinrun --env MODE=fast --freeze --require-frozen']],
])('after %s, --freeze is offered only for the fields that it can set', (typed, changed, aligning) => {
  const receipt = { ...HERE, ...changed };
  expect(offeredAfter(typed, receipt, { second: receipt }).aligning).toEqual(aligning);
});

test('why is offered with the same options, and without a host that was refused', () => {
  const { next } = offeredAfter('--env A=1 --repeat 2', HERE, { second: HERE, old: { ...HERE, ...OLD } });
  expect(next).toBe('twinrun why -H second --env A=1 --repeat 2');
});

test('with another Python and a wrapper that sets the zone, the next command is not refused', async (context) => {
  const scene = new Scene({ ...PASSING, 'run.sh': 'TZ=JST-9 exec python -m pytest "$@"\n' });
  scene.configure({ hosts: { second: { python: pythonOf('oldest', context) } } });

  const { exitCode, next = '' } = await resultOf(scene, ['doctor', '--strict', '--command', 'sh run.sh']);

  const allowed = '--allow interpreter --allow hashseed --allow locale --allow timezone';
  expect([exitCode, next]).toEqual([4, `twinrun doctor --command 'sh run.sh' --freeze --strict ${allowed}`]);
  expect((await scene.shell(next)).code).toBe(0);
});
