import { Stopped } from '../experiment/index.ts';
import type { Finding } from '../result/index.ts';
import type { Run } from '../side/index.ts';
import type { Explanation } from './explain.ts';
import { type Printer, reproduce } from './reproduce.ts';
import { isLeftOut, type Subject } from './subject.ts';

/** An answer for one test, before it has a command that reproduces it. */
export interface Answered {
  subject: Subject;
  /** The side with the outcome that is explained. */
  side: string;
  explanation: Explanation;
}

/** Gives each cause one command, shared by its tests. `earlierRuns` were made before the lab's. */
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
    if (!recipe || isLeftOut(answer.subject.bad.outcome)) continue;
    const key = JSON.stringify([answer.side, kind, causes, detail, recipe.suite, !!answer.subject.test.module]);
    const group = groups.get(key) ?? [];
    groups.set(key, group).get(key)?.push(answer);
  }
  const lines = new Map<Answered, string | null>();
  const lineFor = (group: Answered[]) => {
    const { recipe } = (group[0] as Answered).explanation;
    return recipe
      ? reproduce(
          group.map(({ subject }) => subject),
          recipe,
          printer,
          run,
        )
      : null;
  };
  try {
    for (const group of groups.values()) {
      const shared = await lineFor(group);
      for (const answer of group) lines.set(answer, shared ?? (group.length > 1 ? await lineFor([answer]) : null));
    }
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
  }
  return answers.map((answer) => {
    const { test, bad, lab } = answer.subject;
    const { recipe: _recipe, polluters = [], ruledOut = [], detail, ...said } = answer.explanation;
    const runs = earlierRuns + lab.runsOf(test.id);
    const text = printer.job.secrets.mask(detail);
    return {
      test: test.id,
      host,
      ...said,
      polluters,
      reproduce: lines.get(answer) ?? null,
      runs,
      detail: text,
      side: answer.side,
      ...bad,
      ruledOut,
    };
  });
}
