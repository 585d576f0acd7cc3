import { Stopped } from '../../experiment/index.ts';
import type { Finding } from '../../result/index.ts';
import type { Run } from '../../side/index.ts';
import { type Printer, type Recipe, reproduce } from './reproduce.ts';
import { isLeftOut, type Target } from './target.ts';

export type Explanation = Pick<Finding, 'kind' | 'causes' | 'detail'> & Partial<Finding> & { recipe?: Recipe };

/** An answer for one test, before it has a command that reproduces it. */
export interface Answered {
  target: Target;
  /** The side with the outcome that is explained. */
  side: string;
  explanation: Explanation;
}

/** Gives each cause one command, shared by its tests. `earlierRuns` were made before the runner's. */
export async function toFindings(
  answers: Answered[],
  host: string,
  printer: Printer,
  run: Run,
  earlierRuns: number,
): Promise<Finding[]> {
  const groups = new Map<string, Answered[]>();
  for (const answer of answers) {
    const { recipe, kind, causes, detail } = answer.explanation;
    if (!recipe || isLeftOut(answer.target.bad.outcome)) continue;
    const key = JSON.stringify([answer.side, kind, causes, detail, recipe.suite, !!answer.target.test.module]);
    const group = groups.get(key) ?? [];
    group.push(answer);
    groups.set(key, group);
  }
  const lines = new Map<Answered, string | null>();
  try {
    for (const group of groups.values()) {
      const shared = await lineFor(group, printer, run);
      for (const answer of group)
        lines.set(answer, shared ?? (group.length > 1 ? await lineFor([answer], printer, run) : null));
    }
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
  }
  return answers.map((answer) => {
    const { test, bad, runner } = answer.target;
    const { recipe: _recipe, polluters = [], ruledOut = [], detail, ...said } = answer.explanation;
    const runs = earlierRuns + runner.runsOf(test.id);
    const text = printer.job.secrets.mask(detail);
    return {
      test: test.id,
      host,
      ...said,
      polluters,
      reproduce: lines.get(answer) ?? null,
      runs,
      detail: text,
      alternatives: said.alternatives?.map((each) => ({ ...each, detail: printer.job.secrets.mask(each.detail) })),
      side: said.side ?? answer.side,
      ...bad,
      ruledOut,
    };
  });
}

/** An order is searched with all diverging tests in it. The line does without those of other causes, if it can. */
async function lineFor(group: Answered[], printer: Printer, run: Run): Promise<string | null> {
  const targets = group.map(({ target }) => target);
  const { recipe, polluters } = (group[0] as Answered).explanation;
  if (!recipe) return null;
  if (recipe.select && polluters) {
    const ids = new Set([...polluters, ...targets.map(({ test }) => test.id)]);
    const select = { ...recipe.select, tests: recipe.select.tests.filter(([id]) => ids.has(id)) };
    const isShorter = select.tests.length < recipe.select.tests.length;
    const line = isShorter && (await reproduce(targets, { ...recipe, select }, printer, run));
    if (line) return line;
  }
  return reproduce(targets, recipe, printer, run);
}
