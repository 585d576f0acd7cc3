import { posix } from 'node:path';
import { pathInside } from '../../files.ts';
import { groupBy } from '../../group-by.ts';
import { fileOfTest, formatTestId, functionOfTest, parseTestId } from '../../outcomes/index.ts';
import type { Project } from '../../project/index.ts';
import { type ConcernGrounds, concernSentence } from '../../report/index.ts';
import { CONCERN_EXITS, CONCERN_KINDS, type Concern, type Verdict } from '../../result/index.ts';

/** With more tests than this to accept, the suggested command names their files. */
const MOST_NAMED = 4;

/** A concern, before the caller has had a say. */
export interface Raised extends Omit<Concern, 'blocking' | 'accepted' | 'detail'> {
  grounds: ConcernGrounds;
  /** The ids and paths, from the project root, by which `--accept` can name it. */
  names?: string[];
}

export interface CallersChoices {
  accept: string[];
  failOn: Concern['kind'][];
}

export interface Weighed {
  concerns: Concern[];
  verdict: Extract<Verdict, 'pass' | 'fail' | 'diverge'>;
  /** The values of `accept` that cleared nothing. */
  idle: string[];
  /** Values for `accept`, from the current folder, that would clear what is left. */
  toAccept: string[];
}

/** Decides what blocks. Only a concern that needs a decision can be accepted. */
export function weigh(raised: Raised[], { accept, failOn }: CallersChoices, project: Project): Weighed {
  const undecided = raised.filter(({ kind }) => CONCERN_EXITS[kind] === 3);
  const cleared = accept.map((word) => named(word, undecided, project));
  const accepted = new Set(cleared.flat());
  const exitOf = (each: Raised) => (accepted.has(each) ? 0 : failOn.includes(each.kind) ? 1 : CONCERN_EXITS[each.kind]);
  // The cases of one function that share a fate are one concern.
  const fateOf = (each: Raised) =>
    each.test ? [each.kind, accepted.has(each), functionOfTest(each.test)] : raised.indexOf(each);
  const concerns = groupBy(raised, fateOf).map((cases): Concern => {
    const [first] = cases;
    const { grounds, names: _, ...concern } = first;
    if (concern.test && cases.length > 1) concern.test = functionOfTest(concern.test);
    const detail = concernSentence(
      grounds,
      cases.map(({ test = '' }) => parseTestId(test).parameters),
    );
    return { ...concern, detail, blocking: exitOf(first) > 0, ...(accepted.has(first) && { accepted: true }) };
  });
  const exits = raised.map(exitOf);
  const left = undecided.filter((each) => !accepted.has(each));
  const tests = new Set(left.map(({ names: [name = '.'] = [] }) => functionOfTest(name)));
  const paths = tests.size > MOST_NAMED ? new Set([...tests].map(fileOfTest)) : tests;
  return {
    concerns: concerns.sort((a, b) => CONCERN_KINDS.indexOf(a.kind) - CONCERN_KINDS.indexOf(b.kind)),
    verdict: exits.includes(1) ? 'fail' : exits.includes(3) ? 'diverge' : 'pass',
    idle: accept.filter((_, index) => cleared[index]?.length === 0),
    toAccept: [...paths].map((id) =>
      withPath(id, (path) => posix.relative(`/${project.subfolder}`, `/${path}`) || '.'),
    ),
  };
}

/** A path starts at the current folder, or else at the project root, as one from a report does. */
function named(word: string, concerns: Raised[], { root, subfolder }: Project): Raised[] {
  const from = (folder: string) => {
    const start = withPath(word, (path) => pathInside(root, posix.resolve(root, folder, path)) ?? '..');
    const isUnder = (name: string) => name.startsWith(start) && /^(?:$|::|[[/])/.test(name.slice(start.length));
    return concerns.filter(({ names = [] }) => start === '' || start === '.' || names.some(isUnder));
  };
  const here = from(subfolder);
  return here.length > 0 || word.startsWith('.') ? here : from('');
}

function withPath(id: string, spell: (path: string) => string): string {
  return formatTestId({ ...parseTestId(id), file: spell(fileOfTest(id)) });
}
