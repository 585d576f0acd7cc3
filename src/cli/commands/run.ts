import { runAlone } from '../../compare/index.ts';
import { readReplay } from '../../experiment/index.ts';
import type { Answer, Invocation } from '../invocation.ts';
import { withSession } from '../session.ts';

export default function run(invocation: Invocation): Promise<Answer> {
  const { options, terminal } = invocation;
  const conditions = options.replay ? readReplay(options.replay) : undefined;
  return withSession(invocation, async ({ oneSide, rules, folder }) => {
    const side = await oneSide();
    const { result, run } = await runAlone(side, terminal, {
      command: 'run',
      rules,
      repeat: options.repeat,
      conditions,
      logFor: folder.logFor,
      probe: { color: !options.json && terminal.style().color, keepOutput: true, experiment: !!conditions },
      onOutput: (text) => terminal.printLive(text),
    });
    return { result, folder, tests: { [side.name]: [...run.tests.values()] } };
  });
}
