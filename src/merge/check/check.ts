import { incomplete, TwinrunError } from '../../error.ts';
import { unlessStopped } from '../../experiment/index.ts';
import { type Check, makeResult, type Problem, type Result, type Verdict, withError } from '../../result/index.ts';
import type { Job, Sides } from '../../side/index.ts';
import { printable } from '../../text/printable.ts';
import { plural } from '../../text/words.ts';
import { subsetOfRun } from '../gate/index.ts';
import {
  breakFunctions,
  type Green,
  proofParts,
  readPatch,
  type Survey,
  type SurveyOptions,
  surveyPatch,
  touchedPaths,
  whyUnfinished,
} from '../prove/index.ts';
import { type Say, weigh } from './concerns.ts';
import { type LineLimits, lineNotes } from './line-notes.ts';
import { listings } from './listings.ts';
import { newCodeConcerns } from './new-code-concerns.ts';
import { askOldTests } from './old-tests.ts';

/** Unless more is asked for, lines are broken until there are this many notes, or for half a run of the suite. */
const USUAL = { notes: 5, seconds: 20, share: 0.5 };
const LINE_KINDS = ['untested-line', 'weak-check'];

export interface CheckOptions extends SurveyOptions, Say, Pick<Check, 'settings' | 'notes'> {
  base: string;
  head: Pick<Check, 'commit' | 'uncommitted'>;
  /** Break every changed line, however long it takes. */
  everyLine: boolean;
  /** This command, with these values for --accept. */
  commandWith(accept: string[]): string;
}

/** Asks the questions before a merge. `compared` is the result of the patch's own tests on every side. */
export async function check(sides: Sides, compared: Result, runs: number, options: CheckOptions): Promise<Result> {
  const { job } = sides;
  const facts = factsOf(job, compared, runs, options);
  const result = (more: Partial<Check>) => ({ ...compared, concerns: [], check: { ...facts, ...more } });
  if (compared.verdict !== 'pass') return result({});

  const side = await sides.local();
  const patch = await readPatch(job, side.python?.executable ?? 'python3', options.base);
  if (touchedPaths(patch).length === 0)
    return result({ finished: true, notes: ['Nothing differs from the base. Name an earlier one with --base.'] });
  job.progress.stage('experiment', 'tracing the tests in a copy');
  const survey = await surveyPatch(job, side, patch, options);
  if (!('inventory' in survey)) return withError(result({ runs: runs + survey.runs }), whyNotSurveyed(survey));
  const { runner } = survey.breaker;
  const subset = await subsetOfRun(job, survey.run, job.settings.args, patch.files);

  const old = await unlessStopped(askOldTests(job, survey, subset.length > 0)).catch((error) =>
    error instanceof TwinrunError && error.code === 'needs-side-effects' ? error : Promise.reject(error),
  );
  if (old instanceof TwinrunError) return withError(result({ runs: runs + survey.runs + runner.runs }), old);
  const proof = await breakFunctions(survey);
  const fresh = newCodeConcerns(survey, proof, subset.length > 0);
  const needsLines = options.failOn.some((kind) => LINE_KINDS.includes(kind));
  const { untried, ...lines } = await lineNotes(survey, proof, lineLimits(survey, options.everyLine || needsLines));
  if (runner.stopped?.cause) throw runner.stopped.cause;

  const raised = [...(old?.raised ?? []), ...fresh.raised, ...lines.raised];
  const { concerns, verdict, idle, toAccept } = weigh(raised, options, job.project);
  const error = whyUnfinished(!!old && proof.finished && !(needsLines && untried > 0), fresh.open);
  const parts = proofParts(survey, { ...proof, unproved: [...proof.unproved, ...fresh.unproved] });
  const changed = listings(old?.survey ?? survey);
  const notes = [
    ...options.notes,
    ...(old?.notes ?? []),
    ...idle.map((word) => `--accept ${word} cleared nothing. Only a rewritten test can be accepted.`),
    ...(untried > 0 ? [untriedNote(untried, !!runner.stopped)] : []),
  ];
  const answered = makeResult('check', verdict, {
    ...compared,
    ...parts,
    flaky: [...new Set([...compared.flaky, ...parts.flaky])],
    concerns: masked(concerns, job),
    check: {
      ...facts,
      ...masked({ ...changed, settings: [...changed.settings, ...options.settings], notes }, job),
      finished: !error,
      runs: runs + parts.proof.runs,
      baseTests: old?.counts,
      lines: lines.lines,
    },
    ...(verdict === 'diverge' && !error && { next: options.commandWith([...options.accept, ...toAccept]) }),
  });
  return error && verdict !== 'fail' ? withError(answered, error) : answered;
}

function factsOf(job: Job, compared: Result, runs: number, options: CheckOptions): Check {
  const { base, head, accept, settings, notes } = options;
  return {
    base,
    ...head,
    command: options.commandWith(accept),
    accept,
    suite: compared.verdict,
    finished: false,
    runs,
    lines: { breaks: 0, tried: 0, survived: 0 },
    removedTests: [],
    removedFunctions: [],
    ...masked({ settings, notes }, job),
  };
}

function whyNotSurveyed({ result: { error, verdict }, run }: Green): Problem & { verdict: Verdict } {
  if (error) return { ...error, verdict };
  const hint = `They may need a file that git ignores: name it under "include" in hosts.json. The output is in ${run.log}`;
  return incomplete('fails-in-copy', 'The tests pass in the checkout, but not in a copy of it.', hint);
}

function lineLimits({ run }: Survey, everyLine: boolean): LineLimits {
  if (everyLine) return { notes: Number.POSITIVE_INFINITY, seconds: Number.POSITIVE_INFINITY };
  return { notes: USUAL.notes, seconds: Math.max(USUAL.seconds, USUAL.share * run.seconds) };
}

function untriedNote(count: number, isSpent: boolean): string {
  const rest = isSpent ? 'The budget ran out.' : '--verbose tries them all.';
  return `${plural(count, 'break of a changed line was', 'breaks of changed lines were')} not tried. ${rest}`;
}

/** Source and settings are quoted, and may hold a secret. */
function masked<T>(value: T, { secrets }: Job): T {
  const isName = (key: string) => ['kind', 'file', 'test'].includes(key);
  return JSON.parse(JSON.stringify(value), (key, each) =>
    typeof each !== 'string' ? each : isName(key) ? printable(each) : secrets.mask(printable(each)),
  );
}
