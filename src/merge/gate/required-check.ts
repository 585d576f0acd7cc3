import { relative } from 'node:path';
import { findBase, git, isCode, type Project, patternsAt, readTree } from '../../project/index.ts';
import { EXIT_CODES, type Gate } from '../../result/index.ts';
import { listed } from '../../text/words.ts';
import { differingFrom } from './git-view.ts';
import { clip } from './outcomes.ts';
import { type Assessment, failsGate, type Rejection } from './rejection.ts';
import { RECEIPT_FILE, type StampedCheck } from './schema.ts';
import type { Demands } from './stamped.ts';

/** What a receipt says of its check, and why that would not do for --require-check. `exclude` is the receipt's. */
export async function verifyCheck(check: StampedCheck, exclude: string[], demands: Demands): Promise<Assessment> {
  if (check.verdict !== 'pass') return { notes: [notApproved(check)], rejection: failed(check) };
  const isEmpty = check.base === check.commit && !check.uncommitted;
  const notes = isEmpty ? ['The check had no change to look at: its base is the commit itself.'] : [];
  if (!demands.check) return { notes };
  const { project, base } = demands;
  const unknown = (why: string) => ({
    notes: [...notes, `Not known: whether the change began at ${short(check.base)}, as ${why}.`],
  });
  // A branch that the verifier names must be there. The default one may be missing, as in a shallow clone.
  const start = await (base ? findBase(project, base) : findBase(project).catch(() => undefined));
  if (!start) return unknown('this clone lacks the default branch or its history');
  const changed = (await differingFrom(project, start))?.filter((path) => !isOwn(path, demands));
  if (start !== check.base && changed?.length === 0) return unknown('it is merged already');
  const rejection =
    (await otherBase(check.base, start, demands)) ?? excluded(await hiddenCode(project, start, exclude));
  return { notes, rejection };
}

export function notApproved({ verdict }: StampedCheck): string {
  return `This receipt is no approval to merge: its check exited ${EXIT_CODES[verdict]}.`;
}

export function summaryOf({ verdict, base, commit, accept, concerns }: StampedCheck): Gate['check'] {
  const accepted = concerns.flatMap(({ accepted, test, file }) => (accepted && (test ?? file)) || []);
  return { verdict, base, commit, accept, accepted: [...new Set(accepted)] };
}

function failed({ verdict, concerns }: StampedCheck): Rejection {
  const blocking = concerns.filter((concern) => concern.blocking);
  const names = blocking.map(({ kind, test, file, detail }) => `${kind} ${test ?? file ?? detail}`);
  const why = names.length > 0 ? `: ${listed(names)}` : '';
  const message = `--require-check: the check exited ${EXIT_CODES[verdict]}${why}.`;
  return failsGate('check-failed', message, 'Run `twinrun check`, and follow its next step.');
}

/**
 * A later base leaves the branch's first commits unchecked. An earlier one lacks the tests that came since, so a patch
 * could undo a fix and delete its test unseen.
 */
async function otherBase(base: string, start: string, demands: Demands): Promise<Rejection | undefined> {
  if (base === start) return undefined;
  const between = await git(demands.project, [
    'diff',
    '-z',
    '--name-only',
    '--no-renames',
    '--no-ext-diff',
    start,
    base,
    '--',
  ])
    .then((paths) =>
      paths
        .split('\0')
        .slice(0, -1)
        .filter((path) => !isOwn(path, demands)),
    )
    .catch(() => undefined);
  if (between?.length === 0) return undefined;
  const how = between ? `They differ in ${clip(listed(between, 5))}` : 'This clone does not have the first';
  const message = `--require-check: the check began at ${short(base)}, but this branch began at ${short(start)}. ${how}.`;
  const hint =
    'Run `twinrun check`. If this branch starts from another, give that one as --base to check and to verify.';
  return failsGate('check-base', message, hint);
}

/** Patterns may come from a file of the author's own, so they must not hide code that the branch changes. */
export async function hiddenCode(project: Project, start: string, exclude: string[]): Promise<string[]> {
  if (exclude.length === 0) return [];
  const agreed = await patternsAt(project, start, 'exclude');
  if (JSON.stringify(agreed) === JSON.stringify(exclude)) return [];
  const pathsWithout = async (exclude: string[]) => {
    const { entries } = await readTree(project, { include: [], exclude, omit: [] });
    return new Set(entries.map(({ path }) => path.normalize()));
  };
  const [due, covered] = [await pathsWithout(agreed), await pathsWithout(exclude)];
  const changed = (await differingFrom(project, start)) ?? [];
  return changed.filter((path) => isCode(path) && due.has(path) && !covered.has(path));
}

function excluded(hidden: string[]): Rejection | undefined {
  if (hidden.length === 0) return undefined;
  const message = `--require-check: the receipt leaves out changed code, by an "exclude" that the base's hosts.json does not have: ${clip(listed(hidden, 5))}.`;
  return failsGate('check-excluded', message, 'Take that pattern out of "exclude", and run `twinrun check` again.');
}

function isOwn(path: string, { project, own }: Demands): boolean {
  return path === RECEIPT_FILE || own.some((file) => relative(project.root, file) === path);
}

function short(commit: string): string {
  return commit.slice(0, 12);
}
