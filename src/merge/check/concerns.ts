import { posix } from 'node:path';
import { pathInside } from '../../files.ts';
import { groupBy } from '../../group-by.ts';
import type { Project } from '../../project/index.ts';
import { CONCERN_KINDS, type Concern, type Verdict } from '../../result/index.ts';
import { functionOf } from '../prove/index.ts';

const FAILING: Concern['kind'][] = ['silenced', 'theater', 'unnoticed'];
/** With more tests than this to accept, the suggested command names their files. */
const MOST_NAMED = 4;

/** A concern, before the caller has had a say. */
export interface Raised extends Omit<Concern, 'blocking' | 'accepted'> {
  /** The ids and paths, from the project root, by which `--accept` can name it. */
  names?: string[];
}

export interface Say {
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

export function weigh(raised: Raised[], { accept, failOn }: Say, project: Project): Weighed {
  const rewritten = raised.filter(({ kind }) => kind === 'rewritten');
  const cleared = accept.map((word) => named(word, rewritten, project));
  const accepted = new Set(cleared.flat());
  const concerns = raised.map((each): Concern => {
    const { names: _, ...concern } = each;
    if (accepted.has(each)) return { ...concern, blocking: false, accepted: true };
    return { ...concern, blocking: [...FAILING, 'rewritten', ...failOn].includes(each.kind) };
  });
  const blocking = concerns.filter((each) => each.blocking);
  const fails = blocking.some(({ kind }) => kind !== 'rewritten' || failOn.includes(kind));
  const left = rewritten.filter((each) => !accepted.has(each)).map(({ names: [name = '.'] = [] }) => functionOf(name));
  const tests = [...new Set(left)];
  const paths = tests.length > MOST_NAMED ? new Set(tests.map((id) => id.replace(/::.*/s, ''))) : tests;
  return {
    concerns: byFunction(concerns).sort((a, b) => CONCERN_KINDS.indexOf(a.kind) - CONCERN_KINDS.indexOf(b.kind)),
    verdict: fails ? 'fail' : blocking.length > 0 ? 'diverge' : 'pass',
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
  return id.replace(/^.*?(?=::|$)/s, spell);
}

/** The cases of one function that share a fate are one concern. */
function byFunction(concerns: Concern[]): Concern[] {
  const fateOf = (each: Concern) =>
    each.test ? [each.kind, each.accepted, functionOf(each.test)] : concerns.indexOf(each);
  return groupBy(concerns, fateOf).map(([first, ...rest]) => {
    if (!first.test || rest.length === 0) return first;
    const test = functionOf(first.test);
    const detail = `${first.detail} This holds for ${rest.length + 1} cases, such as ${first.test.slice(test.length)}.`;
    return { ...first, test, detail };
  });
}
