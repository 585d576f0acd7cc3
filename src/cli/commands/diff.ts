import { badInput } from '../../error.ts';
import { resultText } from '../../report/index.ts';
import { diffSaved, readSaved, withJunit } from '../../saved/index.ts';
import type { Answer, Invocation } from '../invocation.ts';
import { rulesOf } from '../settings.ts';

const NO_RECEIPTS = 'Receipts       None: JUnit files do not say how the processes differed\n\n';

export default async function diff({ options, terminal, secrets, signal }: Invocation): Promise<Answer> {
  const rules = rulesOf(options);
  checkFiles(options.words);
  const reading = { signal, mask: (text: string) => secrets.mask(text) };
  const files = [];
  for (const path of options.words) files.push(await readSaved(path, reading));
  const [a, b, ...junit] = files;
  if (!a || !b) throw new RangeError('diff was given fewer than two files');
  if (junit.length === 1 && !a.tests === !b.tests) throw badCount('One JUnit file could belong to either side.');
  // A single JUnit file is for the side that has no tests of its own.
  const [forA, forB] = junit.length === 1 && a.tests ? [undefined, ...junit] : junit;
  const [local, remote] = [withJunit(a, forA), withJunit(b, forB)];
  const { result, notes } = diffSaved(local, remote, rules);
  for (const note of notes) terminal.notice(note);
  const tests = [local, remote].flatMap(({ name, tests }) =>
    tests && tests.unnamedPasses === undefined && result.comparisons[0]?.outcomes ? [[name, tests.named]] : [],
  );
  return {
    result,
    text: (local.receipt || remote.receipt ? '' : NO_RECEIPTS) + resultText(result, terminal.style()),
    tests: Object.fromEntries(tests),
  };
}

function checkFiles(paths: string[]): void {
  if (paths.length > 4) throw badCount(`diff takes four files at most, not ${paths.length}.`);
  if (paths.indexOf('-') !== paths.lastIndexOf('-')) {
    throw badInput('bad-usage', 'Only one file can come from stdin.', 'Save the other to a file.');
  }
}

function badCount(message: string) {
  const hint = 'Give two receipts or logs, and perhaps a JUnit file for each: twinrun diff A B A.xml B.xml';
  return badInput('bad-usage', message, hint);
}
