import { changedBetween, findBase, type Project } from '../../project/index.ts';
import { listed } from '../../text/words.ts';
import { clip } from './outcomes.ts';
import { type Assessment, failsGate, type Rejection } from './rejection.ts';
import type { StampedReceipt } from './schema.ts';

type Proof = NonNullable<StampedReceipt['prove']>;

export async function verifyProof(prove: Proof, project: Project): Promise<Assessment> {
  if (prove.verdict !== 'pass')
    return { notes: [`The verdict of prove is ${prove.verdict}.`], rejection: failed(prove) };
  const { base, unproved } = prove.proof;
  const earlier = await changedBefore(project, base);
  const since = base.slice(0, 12);
  const notes = [
    prove.changes.length > 0 ? `Proved: the change since ${since}.` : `prove had nothing to break since ${since}.`,
    ...(earlier.length > 0 ? [`Not proved, as this branch changed them before that: ${named(earlier)}`] : []),
    ...unprovedNotes(unproved),
  ];
  // A later base is right for a branch on a branch, unless it leaves no change at all.
  const isEmpty = prove.changes.length + prove.tests.length + unproved.length === 0;
  if (!isEmpty || earlier.length === 0) return { notes };
  const message = `--require-proof: prove saw no change since ${since}, but this branch changes ${named(earlier)}.`;
  const hint = 'Run `twinrun prove` with no --base, or with the branch that this one started from.';
  return { notes, rejection: failsGate('proof-empty', message, hint) };
}

export function unprovedNotes(unproved: string[]): string[] {
  return unproved.length > 0 ? [`Not proved: ${named(unproved)}`] : [];
}

function failed({ verdict, tests, changes }: Proof): Rejection {
  const having = (wanted: string) => changes.filter(({ status }) => status === wanted).map((each) => each.function);
  const faults = [
    ...tests.filter((test) => test.verdict === 'theater').map(({ id }) => `${id} is theater`),
    ...having('unnoticed').map((name) => `no test notices ${name}`),
    ...having('unknown').map((name) => `it cannot tell whether a test notices ${name}`),
  ];
  const why = faults.length > 0 ? listed(faults) : `its verdict is ${verdict}`;
  return failsGate(
    'proof-failed',
    `--require-proof: prove did not pass: ${why}.`,
    'Run `twinrun prove` to see what to fix.',
  );
}

/** The Python files that this branch had changed by `base`. None where the checkout lacks the history to tell. */
async function changedBefore(project: Project, base: string): Promise<string[]> {
  const paths = await findBase(project)
    .then((start) => changedBetween(project, start, base))
    .catch(() => []);
  return paths.filter((path) => path.endsWith('.py'));
}

function named(paths: string[]): string {
  return clip(listed(paths, 5));
}
