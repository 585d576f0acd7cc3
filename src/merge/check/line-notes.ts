import { unlessStopped } from '../../experiment/index.ts';
import type { Check } from '../../result/index.ts';
import {
  type Break,
  type Change,
  isOpaque,
  type Proof,
  readsSource,
  type Statement,
  type Survey,
  type Test,
} from '../prove/index.ts';
import type { Raised } from './concerns.ts';

export interface LineLimits {
  notes: number;
  seconds: number;
}

interface Candidate {
  change: Change;
  statement: Statement;
  /** Those that reach it, the new and the quick ones first. */
  tests: Test[];
  broken: Break;
}

/** Breaks the changed statements of the functions that tests notice, those that matter most first. */
export async function lineNotes(
  survey: Survey,
  proof: Proof,
  limits: LineLimits,
): Promise<{ raised: Raised[]; lines: Check['lines']; untried: number }> {
  const all = candidates(survey, proof).sort((a, b) => rank(a) - rank(b));
  const noted: Candidate[] = [];
  const end = performance.now() + limits.seconds * 1000;
  let [tried, untried] = [0, 0];
  for (const each of all) {
    if (noted.some((other) => isWithin(each, other))) continue;
    const { change, broken, tests } = each;
    const needs = tests.reduce((sum, { seconds }) => sum + seconds * 1000, 0);
    const hasRoom = noted.length < limits.notes && (tests.length === 0 || performance.now() + needs < end);
    const survives = !hasRoom
      ? undefined
      : tests.length === 0 || (await unlessStopped(survey.breaker.survives(change, broken, tests)));
    if (survives === undefined) untried += 1;
    else tried += 1;
    if (survives) noted.push(each);
  }
  const outermost = noted.filter((each) => !noted.some((other) => other !== each && isWithin(each, other)));
  return { raised: outermost.map(noteOf), lines: { breaks: all.length, tried, survived: noted.length }, untried };
}

function candidates({ inventory, traces }: Survey, { changes, results }: Proof): Candidate[] {
  const steady = inventory.tests.filter((test) => test.outcome === 'passed' && !results.flaky.has(test));
  const noticed = [...changes].filter(([, { status }]) => status === 'noticed').map(([change]) => change);
  return noticed.flatMap((change) => {
    const noticers = results.noticers(change);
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
function rank({ statement, broken }: Candidate): number {
  return broken.kind === 'bound' ? 2 : Number(statement.defensive);
}

/** One note speaks for a statement and the block that it guards. */
function isWithin({ change, statement }: Candidate, other: Candidate): boolean {
  const last = other.broken.kind === 'bound' && other.tests.length > 0 ? other.statement.last : other.statement.end;
  return change === other.change && statement.first >= other.statement.first && statement.first <= last;
}

function noteOf({ change, statement, tests, broken }: Candidate): Raised {
  const isReached = tests.length > 0;
  return {
    kind: isReached && broken.kind === 'value' ? 'weak-check' : 'untested-line',
    detail: isReached ? `No test fails ${broken.label}.` : 'No test reaches this line.',
    file: change.file,
    line: statement.first,
    code: change.lines[statement.first - 1]?.trim(),
  };
}
