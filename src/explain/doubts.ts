import { isAlike, type Move } from '../receipt/index.ts';
import { type Baseline, type Baselines, type Doubt, endsOf, type Fact, type Problem } from './problem.ts';
import { type Cause, isSurelyLogged, observe, type Target } from './search/index.ts';
import { goesByDate, otherClocks } from './two-clocks.ts';

/** Warnings of Python's compiler, as errors. A module that has bytecode is not compiled, and so gives none. */
const COMPILER_WARNING =
  /^SyntaxError .*(?:escape sequence|"is(?: not)?" with|always true|missed a comma|'finally' block)/;
/** Their moves may leave bytecode behind. */
const RECOMPILING = ['cwd', 'interpreter', 'packages', 'env:PYTHONOPTIMIZE', 'env:PYTHONPYCACHEPREFIX'];

/** Why some of a cause's moves are only suspects. Empty if it may be confirmed. */
export async function doubtsAbout(problem: Problem, baselines: Baselines, cause: Cause): Promise<Doubt[]> {
  const { target, reported } = problem;
  const { failure } = target.bad;
  const isFix = cause.space.direction === 'fix';
  const [own, moved] = isFix ? [baselines.failing, cause.passing] : [baselines.passing, cause.failing];
  const other = endsOf(problem, baselines)?.[isFix ? 'passing' : 'failing'];
  const effectOf = ({ field, label }: Move): Fact => ({ kind: 'moved', field, labels: [label], isFix });

  if (await mayBeOtherFailure(target, cause))
    return cause.moves.map((move) => ({ field: move.field, fact: { kind: 'other-value', effect: effectOf(move) } }));
  for (const move of cause.moves) {
    const { field, approximate, conditions } = move;
    if (RECOMPILING.includes(field) && COMPILER_WARNING.test(`${failure?.type} ${failure?.message}`))
      return [{ field, fact: { kind: 'recompiled', effect: effectOf(move) } }];
    if (field === 'clock') {
      const names = await otherClocks(target, own as Baseline, moved);
      const opposite = isFix ? baselines.passing : baselines.failing;
      if (names?.length !== 0 && !(await goesByDate(target, own as Baseline, moved, opposite)))
        return [{ field, fact: { kind: 'two-clocks', effect: effectOf(move), names } }];
    }
    // Only what the other side lacks is hidden. Where a log is silent, the move is a guess, and is called one.
    const isTold = !reported || (field.startsWith('env:') && !!reported.receipt.env);
    if (!other || !approximate || conditions.hide || !isTold) continue;
    const { receipt } = await target.runner.trial(moved);
    if (!receipt || !field.startsWith('env:') || conditions.freshHome || !isAlike(field, receipt, other.receipt))
      return [{ field, fact: { kind: 'not-its-value', effect: effectOf(move), side: other.name } }];
  }
  return [];
}

async function mayBeOtherFailure(target: Target, { failing }: Cause): Promise<boolean> {
  const { failure: logged, outcome } = target.bad;
  if (!target.isFromLog || !logged?.message || outcome === 'crashed' || outcome === 'timeout') return false;
  const trial = await observe(target, failing);
  return trial.reading === 'bad' && !(await isSurelyLogged(target, failing, trial));
}
