import { split } from 'shlex';
import { orNothing } from '../../error.ts';
import { secretsIn } from '../../text/secrets.ts';

/** One option with its value, or one path. */
export interface Argument {
  /** `selects` chooses among the tests; `neutral` changes how they are shown or spread, and not which there are. */
  kind: 'path' | 'selects' | 'neutral' | 'other';
  name: string;
  value?: string;
  words: string[];
}

const names = (...lines: string[]) => new Set(lines.flatMap((line) => line.split(' ')));

const SELECTING_VALUES = names('-k -m --deselect --ignore --ignore-glob');
const SELECTING_FLAGS = names('--doctest-modules');
const REPORT_VALUES = names('--junitxml --junit-xml --log-file --html --report-log --json-report-file --cov-report');
const NEUTRAL_VALUES = names(
  '-r -n --numprocesses --dist --tb --color --capture --show-capture --durations --durations-min --maxfail',
  '--log-level --log-cli-level --junit-prefix --timeout --verbosity --cov --cov-fail-under',
);
const NEUTRAL_FLAGS = names(
  '-q -v -s -x -l --quiet --verbose --exitfirst --showlocals --no-header --no-summary --disable-warnings',
  '--full-trace --strict-markers --strict-config --ff --failed-first --nf --new-first --cov-branch --no-cov',
);
const OTHER_FLAGS = names(
  '--lf --last-failed --sw --stepwise --sw-skip --stepwise-skip --sw-reset --stepwise-reset --testmon',
  '--pyargs --noconftest --cache-clear --runxfail --co --collect-only --pdb --continue-on-collection-errors',
);

/**
 * pytest's arguments, as far as they can be read without its plugins. The word after an unknown option is taken
 * for its value, so that it is never mistaken for a test path.
 */
export function readArguments(args: string[]): Argument[] {
  const words = args.flatMap(unclustered);
  const found: Argument[] = [];
  for (let index = 0; index < words.length; index += 1) {
    const word = words[index] ?? '';
    if (!word.startsWith('-')) {
      found.push({ kind: word.startsWith('@') ? 'other' : 'path', name: word, words: [word] });
      continue;
    }
    const [, name = word, joined] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[^-])=?(.+)$/s.exec(word) ?? [];
    const next = words[index + 1];
    const isFlag = name === '--' || [SELECTING_FLAGS, NEUTRAL_FLAGS, OTHER_FLAGS].some((set) => set.has(name));
    const takesNext = joined === undefined && !isFlag && next !== undefined && !next.startsWith('-');
    if (takesNext) index += 1;
    const value = takesNext ? next : joined;
    found.push({ kind: kindOf(name), name, value, words: takesNext ? [word, next] : [word] });
  }
  return found;
}

/** The files that the arguments ask pytest to write. */
export function reportPaths(args: string[]): string[] {
  return readArguments(args).flatMap(({ name, value }) =>
    value && REPORT_VALUES.has(name) ? (name === '--cov-report' ? value.replace(/^\w+:/, '') : value) : [],
  );
}

/** As in `--api-token VALUE`, `--db=postgres://user:password@db` and `PASSWORD=VALUE pytest`. */
export function secretsInArguments(words: string[]): string[] {
  return words.flatMap((word, index) => {
    const [, name = '', joined] = /^-*([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const next = word.startsWith('--') && !words[index + 1]?.startsWith('-') ? words[index + 1] : undefined;
    const isFlag = NEUTRAL_FLAGS.has(word) || /^--(?:no|skip|with|without|run|use)-/.test(word);
    const value = isFlag ? undefined : (joined ?? next);
    // A node id such as test_login[password=x] is source code.
    return word.includes('::') ? [] : secretsIn({ [name.replaceAll('-', '_')]: value, word });
  });
}

/** The words of a command that go to pytest. */
export function afterPytest(words: string[]): string[] {
  const index = words.findIndex((word) => /(?:^|[/\\])py\.?test(?:\.exe)?$/.test(word));
  return index < 0 ? [] : words.slice(index + 1);
}

/** A line that the shell could not split still shows its options. */
export function wordsOf(line = ''): string[] {
  return orNothing(() => split(line)) ?? line.split(/\s+/);
}

/** `-qxk slow` is `-q -x -k slow`. */
function unclustered(word: string): string[] {
  const [, flags = '', rest] = /^-([qvsxl]+)(.*)$/s.exec(word) ?? [];
  return flags ? [...[...flags].map((flag) => `-${flag}`), ...(rest ? [`-${rest}`] : [])] : [word];
}

function kindOf(name: string): Argument['kind'] {
  if (SELECTING_VALUES.has(name) || SELECTING_FLAGS.has(name)) return 'selects';
  return [NEUTRAL_FLAGS, NEUTRAL_VALUES, REPORT_VALUES].some((set) => set.has(name)) ? 'neutral' : 'other';
}
