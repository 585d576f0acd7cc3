import { runAlone } from '../../compare/index.ts';
import { badInput } from '../../error.ts';
import { readReplay } from '../../experiment/index.ts';
import type { Answer, Invocation } from '../invocation.ts';
import { withReceipt } from '../stamping.ts';

export default function run(invocation: Invocation): Promise<Answer> {
  const { options, terminal } = invocation;
  if (options.replay && (options.receipt || options.nonce))
    throw badInput('bad-usage', '--replay writes no receipt.', 'Drop --receipt and --nonce, or --replay.');
  const conditions = options.replay ? readReplay(options.replay) : undefined;
  return withReceipt(invocation, async ({ oneSide, rules, folder }, stamp) => {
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
    return { result: await stamp(result, [run], [side]), folder, tests: { [side.name]: [...run.tests.values()] } };
  });
}
