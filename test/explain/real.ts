import { expect, type MockInstance, vi } from 'vitest';
import { optionsOf, parseArgv } from '../../src/cli/parse.ts';
import { runCommand } from '../../src/commands/index.ts';
import { type Experiment, Runner, Turns } from '../../src/experiment/index.ts';
import { traced } from '../../src/explain/baselines.ts';
import * as locations from '../../src/explain/line/lines.ts';
import * as guesses from '../../src/explain/log/guesses.ts';
import * as otherCauses from '../../src/explain/other-causes.ts';
import * as problems from '../../src/explain/problem.ts';
import * as lines from '../../src/explain/reproduce.ts';
import { type Result, resultSchema } from '../../src/result/index.ts';
import type { CallOptions, Scene } from '../support/scene.ts';

/** The steps that a test can do without, where it is about none of them. */
export const STEPS = {
  guesses: () => vi.spyOn(guesses, 'guessesHere').mockReturnValue([]),
  others: () => vi.spyOn(otherCauses, 'findOtherCauses').mockImplementation(async (_, __, one) => ({ causes: [one] })),
  lines: () => vi.spyOn(lines, 'reproduce').mockResolvedValue(null),
};

type Options = Pick<CallOptions, 'env'> & {
  without?: (keyof typeof STEPS)[];
  /** The only differences that are tried, beside packages and traced files. Each other one adds runs to every bisection. */
  among?: string[];
  findsLines?: boolean;
  /** Does what Ctrl-C does, at the notice that has this text. */
  interruptAt?: string;
  askYesOrNo?(question: string): Promise<boolean>;
};

const quiet = () => {};
const progress = { color: false, stage: quiet, count: quiet, step: quiet, output: quiet };

/**
 * `why` or `shake` with real sides and real pytest, for tests whose outcomes never vary. Each distinct experiment runs
 * once, and stands for its repeats. How often twinrun repeats one is tested on simulated sides.
 */
export async function searchOnce(scene: Scene, argv: string[], options: Options = {}): Promise<Result> {
  const { env, without = [], among, findsLines, interruptAt, askYesOrNo } = options;
  const interruption = new AbortController();
  const notice = (text: string) => void (interruptAt && text.includes(interruptAt) && interruption.abort());
  const spies = [...runEachOnce(interruption.signal), ...without.map((step) => STEPS[step]())];
  if (among) spies.push(tryOnly(among));
  if (!findsLines) spies.push(vi.spyOn(locations, 'findLines').mockResolvedValue(new Map()));
  // Runs at once would each start an agent, and make an experiment again before its first run has ended.
  if (!argv.includes('--jobs')) spies.push(vi.spyOn(Turns.prototype, 'mayShare').mockReturnValue(false));
  const line = parseArgv(argv);
  const { result } = await runCommand(line.command, optionsOf(line), {
    cwd: scene.root,
    // No run here is meant to hang, and one that a busy machine held up would stand for all its repeats.
    env: { ...scene.env, TWINRUN_PATIENCE: '300', ...env },
    signal: interruption.signal,
    progress: { ...progress, notice, askYesOrNo, pytestOutput: quiet, receipts: quiet },
    program: () => ['twinrun'],
  }).finally(() => spies.map((spy) => spy.mockRestore()));
  if (!argv.includes('--budget') && !interruptAt) expect(result.experiments?.stopped ?? null).toBeNull();
  return resultSchema.parse(JSON.parse(JSON.stringify(result)));
}

/** Has each distinct experiment stand for its repeats, until the spies are restored. */
export function runEachOnce(interruption?: AbortSignal): MockInstance[] {
  const { trial } = Runner.prototype;
  async function once(this: Runner, experiment: Experiment, draw?: number | string) {
    // Timings do vary, and no earlier run may finish a search that was interrupted.
    if (experiment.probe?.trace === 'pace' || interruption?.aborted) return trial.call(this, experiment, draw);
    // A confirmation is what has runs at once, so the search's runs do not stand for those.
    if (experiment.expects && typeof draw === 'string') return trial.call(this, experiment, 'at once');
    // A traced baseline stands for the same experiment without the trace.
    const isPlain = !experiment.probe && !experiment.conditions.listing;
    const key = this.keyOf(traced({ isTraced: isPlain } as problems.Start, experiment));
    const earlier = this.remembered().find((each) => this.keyOf(each.experiment) === key);
    return trial.call(this, isPlain && earlier ? { ...earlier.experiment, expects: experiment.expects } : experiment);
  }
  return (['trial', 'freshTrial'] as const).map((name) => vi.spyOn(Runner.prototype, name).mockImplementation(once));
}

function tryOnly(fields: string[]): MockInstance {
  const { spaceOf } = problems;
  return vi.spyOn(problems, 'spaceOf').mockImplementation(async (...given) => {
    const space = await spaceOf(...given);
    return { ...space, moves: space.moves.filter(({ field }) => fields.includes(field)) };
  });
}
