import { findBase } from '../../project/index.ts';
import { prove } from '../../prove/index.ts';
import type { Answer, Invocation } from '../invocation.ts';
import { withReceipt } from '../stamping.ts';

export default function proveCommand(invocation: Invocation): Promise<Answer> {
  const { options } = invocation;
  return withReceipt(invocation, async ({ job, sides, oneSide, rules, folder }, stamp) => {
    const base = await findBase(job.project, options.base);
    const side = await oneSide();
    const { result, run } = await prove(sides, side, { base, budget: options.budget, rules, logFor: folder.logFor });
    return { result: await stamp(result, [run], [side]), folder, tests: { [side.name]: [...run.tests.values()] } };
  });
}
