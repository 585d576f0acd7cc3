import { resolve } from 'node:path';
import { badInput } from '../../error.ts';
import { realPathInside } from '../../files.ts';
import { type Counts, OUTCOMES, stableId } from '../../outcomes/index.ts';
import type { Entry, Project } from '../../project/index.ts';
import { readArguments } from '../../project/index.ts';
import type { Run } from '../../side/index.ts';
import type { Secrets } from '../../text/secrets.ts';
import { listed } from '../../text/words.ts';
import { holdsSource } from './links.ts';
import { clip, outcomesOf } from './outcomes.ts';
import { type Rejection, RUN_AGAIN } from './rejection.ts';
import type { Claim } from './stamped.ts';

export interface RerunPlan {
  subfolder: string;
  args: string[];
  /** What the receipt asked for, may have mattered, and is not passed on. */
  dropped: string[];
}

/** Takes from a receipt only what chooses among the project's own tests. */
export function planRerun(claim: Claim, root: string, entries: Entry[], secrets: Secrets): RerunPlan {
  const here = resolve(root, claim.subfolder);
  const subfolder = realPathInside(root, here);
  if (subfolder === undefined || !holdsSource(root, here, entries) || entries.some(({ path }) => path === subfolder)) {
    const message = `The receipt's folder is not one of this project's source: ${clip(claim.subfolder)}.`;
    throw badInput('rerun-outside', message, RUN_AGAIN);
  }
  return planSelection(claim.args, { root, subfolder }, entries, secrets);
}

/** Of arguments from elsewhere, those that choose among the project's own tests. */
export function planSelection(
  args: string[],
  { root, subfolder }: Pick<Project, 'root' | 'subfolder'>,
  entries: Entry[],
  secrets: Secrets,
): RerunPlan {
  const plan: RerunPlan = { subfolder, args: [], dropped: [] };
  for (const { kind, name, value, words } of readArguments(args)) {
    // pytest ends a path at :: when it looks for conftest.py, and at [ as well when it collects.
    const readings = [/::/, /::|\[/].map((end) => resolve(root, subfolder, name.split(end, 1)[0] ?? ''));
    const isPath = kind === 'path' && readings.every((file) => holdsSource(root, file, entries));
    // pytest reads a word that starts with @ as a file of more arguments, even where a value is due.
    const isChoice = kind === 'selects' && (name === '--doctest-modules' ? !value : /^(?![-@])/.test(value ?? '-'));
    if (isPath) plan.args.push(name);
    else if (isChoice) plan.args.push(name, ...(name === '--doctest-modules' ? [] : [value ?? '']));
    else if (kind !== 'neutral') plan.dropped.push(clip(secrets.mask(words.join(' '))));
  }
  return plan;
}

/** `passed` is whether the rerun did. */
export function compareRerun(claim: Claim, run: Run, passed: boolean): Rejection | undefined {
  const now = outcomesOf(run);
  const counts = claim.exact ? now.counts : asInJunit(now.counts);
  const isUnknown = !claim.exact && Object.keys(claim.counts).length === 0;
  const sameCounts = isUnknown || text(counts) === text(claim.counts);
  if (passed && sameCounts && (!claim.exact || claim.exact.tests_digest === now.tests_digest)) return undefined;

  const said = new Map(Object.entries(claim.exact?.outcomes ?? {}).map(([id, outcome]) => [stableId(id), outcome]));
  const differing = [...run.tests.values()].flatMap(({ id, outcome }) => {
    const was = said.get(stableId(clip(id)));
    const isNews = was ? was !== outcome : outcome !== 'passed' && claim.exact?.outcomes_omitted === 0;
    return isNews ? `${clip(id)} is ${outcome}` : [];
  });
  const totals = sameCounts ? [] : [`it has ${text(counts)}, against ${text(claim.counts)} in the receipt`];
  const how = [...totals, ...(differing.length > 0 ? [listed(differing)] : [])].join('; ');
  return {
    verdict: 'diverge',
    code: 'rerun-differs',
    message: `The rerun differs from the receipt: ${how || (passed ? 'other tests ran' : `its exit code is ${run.exitCode}`)}.`,
    hint: 'Give the --command and --env that the tests need. To see how the machines differ, write a receipt here with `twinrun run --receipt here.json`, and give both to `twinrun diff`.',
  };
}

function asInJunit({ passed = 0, xpassed = 0, skipped = 0, xfailed = 0, failed, error }: Counts): Counts {
  return { passed: passed + xpassed, skipped: skipped + xfailed, failed, error };
}

function text(counts: Counts): string {
  return (
    OUTCOMES.flatMap((outcome) => (counts[outcome] ? `${counts[outcome]} ${outcome}` : [])).join(', ') || 'no tests'
  );
}
