import { unlessStopped } from '../../experiment/index.ts';
import type { Break, Statement } from '../patch/edits.ts';
import { type Change, isOpaque, readsSource, type Test } from '../survey/inventory.ts';
import type { Survey } from '../survey/survey.ts';
import type { Breaker } from './breaker.ts';
import type { BreakResults } from './functions.ts';

/** Unless more is asked for, lines are broken until this many breaks survive, or for half a run of the suite. */
const USUAL = { survivors: 5, seconds: 20, share: 0.5 };

export interface LineBreak {
  change: Change;
  statement: Statement;
  /** Those that reach it, the new and the quick ones first. */
  tests: Test[];
  broken: Break;
}

export interface LineResults {
  /** The breaks that no test noticed, but for those inside the block of another. */
  survivors: LineBreak[];
  counts: { breaks: number; tried: number; survived: number };
  untried: number;
}

/** Breaks the changed statements of the functions that tests notice, those that matter most first. */
export async function breakLines(
  survey: Survey,
  results: BreakResults,
  breaker: Pick<Breaker, 'survives'>,
  everyLine: boolean,
): Promise<LineResults> {
  const all = candidates(survey, results).sort((a, b) => rank(a) - rank(b));
  const noted: LineBreak[] = [];
  const end = performance.now() + Math.max(USUAL.seconds, USUAL.share * survey.run.seconds) * 1000;
  let [tried, untried] = [0, 0];
  for (const each of all) {
    if (noted.some((other) => isWithin(each, other))) continue;
    const { change, broken, tests } = each;
    const needs = tests.reduce((sum, { seconds }) => sum + seconds * 1000, 0);
    const hasRoom = noted.length < USUAL.survivors && (tests.length === 0 || performance.now() + needs < end);
    let survives: boolean | undefined;
    if (everyLine || hasRoom)
      survives = tests.length === 0 || (await unlessStopped(breaker.survives(change, broken, tests)));
    if (survives === undefined) untried += 1;
    else tried += 1;
    if (survives) noted.push(each);
  }
  const survivors = noted.filter((each) => !noted.some((other) => other !== each && isWithin(each, other)));
  return { survivors, counts: { breaks: all.length, tried, survived: noted.length }, untried };
}

function candidates({ inventory, traces }: Survey, results: BreakResults): LineBreak[] {
  const steady = inventory.tests.filter((test) => test.outcome === 'passed' && !results.flaky.has(test));
  return inventory.changes.flatMap((change) => {
    const noticers = results.noticers(change);
    if (noticers.length === 0) return [];
    return change.statements
      .filter(({ excused }) => !excused)
      .flatMap((statement) => {
        const isIn = ([file, line]: [string, number]) =>
          file === change.file && line >= statement.first && line <= statement.last;
        const onImport = traces.sessions.some(({ lines }) => lines.some(isIn));
        const mayReach = (test: Test) => noticers.includes(test) && (onImport || isOpaque(test));
        const tests = steady
          .filter((test) => (test.trace?.lines.some(isIn) || mayReach(test)) && !readsSource(test, change))
          .sort((a, b) => Number(!a.newness) - Number(!b.newness) || a.seconds - b.seconds);
        return statement.breaks.map((broken) => ({ change, statement, tests, broken }));
      });
  });
}

/** Guards and the edges of comparisons are the lines that people most often leave untested on purpose. */
function rank({ statement, broken }: LineBreak): number {
  return broken.kind === 'bound' ? 2 : Number(statement.defensive);
}

/** One note speaks for a statement and the block that it guards. */
function isWithin({ change, statement }: LineBreak, other: LineBreak): boolean {
  const last = other.broken.kind === 'bound' && other.tests.length > 0 ? other.statement.last : other.statement.end;
  return change === other.change && statement.first >= other.statement.first && statement.first <= last;
}
