import { badInput } from '../../error.ts';
import { listed, plural } from '../../text/words.ts';
import { failuresOf, hasFailed, isUnfinished, type LoggedRun, worstRun } from './logged-run.ts';

/** A run under the number and the name by which --job knows it. */
interface Choice {
  run: LoggedRun;
  number: number;
  name: string;
}

const MOST_LISTED = 30;

/** The run that the user means: the one that `wanted` names, or the one that failed. */
export function chooseRun(runs: LoggedRun[], file: string, wanted?: string): Choice & { notes: string[] } {
  const pool = wanted === undefined ? choicesOf(runs) : matching(choicesOf(runs), wanted, file);
  const worst = worstRun(pool.map(({ run }) => run));
  const first = pool.find(({ run }) => (worst ? run === worst : run.results)) ?? pool[0];
  if (!first) throw new RangeError('a log without runs has nothing to choose from');
  const failed = pool.filter(({ run }) => hasFailed(run));
  const kinds = failed.map(({ run }) => failuresOf(run)).map(({ ids, count }) => [count, ...ids.sort()].join('\n'));
  if (new Set(kinds).size > 1) {
    const message = `${file} holds ${failed.length} runs of pytest that fail in different tests:\n${listOf(failed)}`;
    const hint = `Choose one with twinrun why --from FILE --job ${first.number}, or give its name.`;
    throw badInput('bad-usage', message, hint);
  }
  const others = failed.slice(1).map(({ name }) => name);
  const alone = `${failed.length > 0 ? 'no other' : 'none'} has a failed test`;
  const why = others.length > 0 ? `the same tests fail in ${listed(others)}` : alone;
  const notes = pool.length > 1 ? [`took ${first.name} of ${pool.length} runs; ${why}. --job chooses another.`] : [];
  return { ...first, notes };
}

function choicesOf(runs: LoggedRun[]): Choice[] {
  const names = runs.map(({ job, part, session }) =>
    [job, part ?? session?.header.toxEnvironment].filter(Boolean).join(' / '),
  );
  return runs.map((run, index) => {
    const [number, own = ''] = [index + 1, names[index]];
    const isShared = names.indexOf(own) !== names.lastIndexOf(own);
    return { run, number, name: own && !isShared ? own : `${own} run ${number}`.trim() };
  });
}

/** A job's exact name may stand for several runs, among which the failing one is then taken. */
function matching(all: Choice[], wanted: string, file: string): Choice[] {
  const exact = all.filter(({ name, run }) => name === wanted || run.job === wanted);
  const partly = all.filter(({ name }) => name.toLowerCase().includes(wanted.toLowerCase()));
  const numbered = all.filter(({ number }) => String(number) === wanted);
  // A number from the list must not be taken for a part of a name such as "test (3.12)".
  const found = [exact, numbered, partly.length === 1 ? partly : []].find((each) => each.length > 0);
  if (found) return found;
  const how = partly.length > 1 ? 'fits several runs' : 'fits no run';
  const message = `--job ${wanted} ${how} of pytest in ${file}:\n${listOf(partly.length > 1 ? partly : all)}`;
  throw badInput('bad-usage', message, 'Give --job a name or a number from this list.');
}

function listOf(choices: Choice[]): string {
  const rows = choices
    .slice(0, MOST_LISTED)
    .map(({ number, name, run }) => `  --job ${number}  ${name} (${stateOf(run)})`);
  return [...rows, ...(choices.length > MOST_LISTED ? [`  and ${choices.length - MOST_LISTED} more`] : [])].join('\n');
}

function stateOf(run: LoggedRun): string {
  if (isUnfinished(run)) return 'cut off';
  const { ids, count } = failuresOf(run);
  if (count > 0) return [plural(count, 'failure'), listed(ids, 1)].filter(Boolean).join(': ');
  return run.objection ? 'failed, though no test did' : 'no failures';
}
