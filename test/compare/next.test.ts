import { expect, test } from 'vitest';
import { pythonOf } from '../support/pythons.ts';
import { PASSING, Scene } from '../support/scene.ts';

const nextLines = ({ out }: { out: string }) => [...out.matchAll(/next: (.*)/g)].map(([, line = '']) => line);

test.for([
  [[], 'twinrun why --allow interpreter'],
  [['--freeze'], 'twinrun why --freeze --allow interpreter'],
  [['doctor', '--strict'], 'twinrun doctor --freeze --strict --allow interpreter --allow hashseed --allow locale'],
] as const)('after %j is refused for the interpreter, the next command is not', async ([args, line], context) => {
  const scene = new Scene(PASSING);
  scene.configure({ hosts: { second: { python: pythonOf('oldest', context) } } });
  const first = await scene.twinrun([...args]);
  expect([first.code, nextLines(first)]).toEqual([4, [line]]);
  expect((await scene.shell(line)).code).toBe(0);
});

test('--freeze is offered only for the fields that a wrapper leaves alone', async () => {
  const scene = new Scene({ ...PASSING, 'run.sh': 'TZ=JST-9 exec python -m pytest "$@"\n' });
  const offered = async (command: string) =>
    (await scene.json(['doctor', '--command', command])).comparisons[0]?.decisions.flatMap(
      (each) => each.command ?? [],
    );
  const [line = ''] = (await offered('sh run.sh')) ?? [];
  expect(line).toBe("twinrun doctor --command 'sh run.sh' --freeze --allow timezone");
  expect((await scene.shell(line)).code).toBe(0);
  expect(await offered('PYTHONHASHSEED= pytest')).toEqual([]);
});

test('why is offered without a host that was refused', async (context) => {
  const scene = new Scene({ 'test_a.py': 'import os\ndef test_a(): assert "THERE" not in os.environ\n' });
  scene.configure({ hosts: { second: { env: { THERE: '1' } }, old: { python: pythonOf('oldest', context) } } });
  expect((await scene.json()).next).toBe('twinrun why -H second');
});

test('why is offered with the same number of repeats', async () => {
  const scene = new Scene({ 'test_a.py': 'import os\ndef test_a(): assert "THERE" not in os.environ\n' });
  scene.configure({ hosts: { second: { env: { THERE: '1' } } } });
  expect((await scene.json(['--repeat', '2'])).next).toBe('twinrun why --repeat 2');
});
