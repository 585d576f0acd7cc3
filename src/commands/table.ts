import * as z from 'zod';
import { nearest } from '../config/index.ts';

const TEXT = z.string().min(1, 'needs a value');
const WHOLE = z.coerce.number('takes a whole number').int('takes a whole number');
const COUNT = WHOLE.positive('takes a whole number above 0');
const SEED = WHOLE.min(0, 'takes a whole number from 0');
const TIME = z.coerce.number('takes a number of seconds');
const SECONDS = TIME.positive('takes a number of seconds above 0');
/** An empty value would read as 0. */
const BUDGET = z.preprocess(
  (value) => String(value).trim() || undefined,
  TIME.min(0, 'takes a number of seconds from 0'),
);

export interface OptionSpec {
  schema: z.ZodType;
  describe: string;
  /** The name of its value, in the help. A flag has none. */
  value?: string;
  alias?: string;
  repeatable?: boolean;
  /** Its value may be left out. */
  bare?: boolean;
}

const flag = (describe: string) => ({ schema: z.boolean().default(false), describe });
const list = (value: string, describe: string) => ({ schema: z.array(TEXT), value, describe, repeatable: true });
const one = <T>(schema: z.ZodType<T>, value: string, describe: string) => ({
  schema: schema.optional(),
  value,
  describe,
});

/**
 * The options that say what to run, where and how. A command that twinrun prints carries these over from the one that
 * was typed, in this order, and `--again` repeats those that `compare` has.
 */
const CARRIED_OPTIONS = {
  config: one(TEXT, 'FILE', "Default: hosts.json in the project root, else in the user's config folder"),
  host: { ...list('NAME', 'A name in hosts.json, an ssh alias or user@host[:port]'), alias: 'H' },
  command: one(z.string(), 'LINE', 'A wrapper that starts pytest. Default: PYTHON -m pytest'),
  mirror: flag("Give each host an environment of twinrun's own, with this Python minor and these package versions"),
  include: {
    ...list('PATTERN', 'Send these ignored files to each host too; a .gitignore pattern, from the project root'),
    // What an earlier release kept for --again has none.
    schema: z.array(TEXT).default([]),
  },
  env: list('K=V', "Set a variable on every side; K alone passes on this shell's value"),
  freeze: flag('Set PYTHONHASHSEED=0 TZ=UTC LC_ALL=C.UTF-8 on every side, and check that it took'),
  'require-frozen': flag('Refuse a side whose seed is not 0 or whose zone is not UTC'),
  strict: flag('Refuse when a core field differs or is unfrozen'),
  allow: list('FIELD', 'Show this difference, but never refuse over it'),
  serial: flag('Run the sides in turn'),
  parallel: flag('Run the sides at once, a second process too'),
  jobs: one(
    COUNT,
    'N',
    'How many hosts run at once (default 8), and how many experiments on a side (default its CPUs, up to 4; for shake, 1)',
  ),
  timeout: one(SECONDS, 'SECONDS', 'The limit for one pytest run'),
  'swap-packages': flag('Allow copying packages to the host and installing other releases, in throwaway environments'),
  'allow-side-effects': flag(
    'Allow unsetting variables, moving the clock, hiding things and breaking code where the sandbox cannot hold the tests',
  ),
  only: list('FIELD', 'Vary only this field'),
  skip: list('FIELD', 'Do not vary this field'),
  changed: {
    ...one(
      z.string(),
      'REF',
      'Keep to the test files changed since REF (default: the merge base with the default branch)',
    ),
    bare: true,
  },
  replay: one(TEXT, 'FILE', 'Run under the saved conditions of an experiment; writes no receipt'),
  ci: flag("The other side is this branch's last failed run on GitHub; gh fetches its log, and the last green one"),
  from: list('FILE', "The other side is this CI log, receipt or JUnit file, or a run's URL on GitHub; - is stdin"),
  green: one(TEXT, 'FILE', 'With --from: the log of a run that passed. What changed since then is tried first'),
  job: one(TEXT, 'NAME', 'With --ci or --from: which job to take. Default: the failing one nearest to this machine'),
  base: one(TEXT, 'REF', 'What the change is measured from. Default: the merge base with the default branch'),
  accept: list(
    '[KIND:]TEST_OR_PATH',
    'Waive the concerns of this kind about a test, function, file or folder. Without KIND:, those that exit 3',
  ),
  reason: {
    ...list(
      'TEXT',
      'Why, for the report and the test record. Required with KIND:. One for all, or one for each --accept',
    ),
    schema: z.array(TEXT.max(2000, 'takes at most 2,000 characters')),
  },
  'fail-on': list('KIND', 'Exit 1 on this kind of note too, such as untested-line'),
  repeat: {
    schema: COUNT.default(1),
    value: 'N',
    describe: 'Run each side N times, and report tests that vary as flaky',
  },
} satisfies Record<string, OptionSpec>;

/** Every option. Parsing, the help, completion and docs/cli.md all come from this table and the next. */
export const OPTIONS = {
  ...CARRIED_OPTIONS,
  receipt: one(TEXT, 'FILE', 'Where to write the test record'),
  budget: one(
    BUDGET,
    'SECONDS',
    'Stop experimenting after this long, and report what is known. With a log, 0 only reads it',
  ),
  again: flag('Run only the tests that differed or failed last time'),
  watch: flag('Stay connected, and run again on each save'),
  seed: one(SEED, 'N', 'Replay the plan that this seed makes'),
  nonce: one(TEXT, 'VALUE', 'A challenge from whoever verifies, which the receipt must carry'),
  rerun: flag('Run the tests again here, and compare'),
  'require-full': flag('Reject a run of a subset of the tests'),
  'require-proof': flag('Reject a receipt without a passing result of prove'),
  'require-check': flag('Reject a receipt that is not from a check that exited 0'),
  'allow-plain': flag('Accept the unstamped record of a hand-written wrapper'),
  script: flag('Print a standalone Python file that prints the receipt anywhere'),
  markdown: one(TEXT, 'FILE', 'Write a Markdown report as well'),
  junit: one(TEXT, 'FILE', 'Write a JUnit report as well'),
  verbose: flag("Show every difference, and the connection's steps"),
  json: flag('Print one JSON document on stdout, and nothing else there'),
} satisfies Record<string, OptionSpec>;

export type OptionName = keyof typeof OPTIONS;
export const CARRIED = Object.keys(CARRIED_OPTIONS) as (keyof typeof CARRIED_OPTIONS)[];

export type Options = { [Name in OptionName]: z.output<(typeof OPTIONS)[Name]['schema']> } & {
  /** The words before `--` that are not options. */
  words: string[];
  /** The words after `--`. */
  args: string[];
};

export interface CommandSpec {
  describe: string;
  /** Written as `<needed>`, `[optional]` and `[several..]`. */
  words?: string;
  /** It takes pytest's arguments after `--`. */
  args?: boolean;
  options: OptionName[];
  examples: [command: string, purpose: string][];
}

const OUTPUT: OptionName[] = ['config', 'markdown', 'junit', 'verbose', 'json'];
const RULES: OptionName[] = ['require-frozen', 'strict', 'allow'];
const SIDE: OptionName[] = ['host', 'command', 'env', 'freeze', 'timeout', ...RULES];
const SIDES: OptionName[] = [...SIDE, 'serial', 'parallel', 'jobs'];

const SPECS = {
  compare: {
    describe: 'Run pytest here and on each host: receipts, decisions, then outcomes',
    args: true,
    options: [...SIDES, 'mirror', 'include', 'again', 'watch', 'repeat', 'receipt', 'nonce', ...OUTPUT],
    examples: [
      ['twinrun -- -q', 'Against every configured host, else a second process'],
      ['twinrun -H me@box --freeze', 'Against one server, with seed, zone and locale aligned'],
      ['twinrun -H me@box --mirror', 'Against a server that has only python3'],
      ['twinrun -H box --again --watch', 'Rerun what differed, on each save'],
      ['twinrun --markdown report.md --junit report.xml', 'With reports for a pull request and a dashboard'],
    ],
  },
  why: {
    describe: 'Compare, then find the cause of each diverging test by experiment',
    args: true,
    options: [
      ...SIDES,
      'mirror',
      'include',
      'again',
      'repeat',
      'budget',
      'swap-packages',
      'allow-side-effects',
      'ci',
      'from',
      'green',
      'job',
      ...OUTPUT,
    ],
    examples: [
      ['twinrun why -H box --budget 300', 'Experiment for five minutes at most'],
      ['twinrun why -H box --swap-packages', 'Try the packages that differ too, down to the release'],
      ['twinrun why --ci', "Bring the failure of this branch's CI run to this machine"],
      [
        'twinrun why --from red.log --green green.log --budget 0',
        'Show what changed between two runs, and run nothing',
      ],
      ['gh run view 4711 --log | twinrun why --from -', 'Read a log from a pipe'],
    ],
  },
  check: {
    describe:
      'Before a merge: run the tests on every side, check that the patch is tested and hides no failure, and write a receipt',
    args: true,
    options: [
      ...SIDES,
      'mirror',
      'include',
      'repeat',
      'base',
      'accept',
      'reason',
      'fail-on',
      'budget',
      'allow-side-effects',
      'receipt',
      'nonce',
      ...OUTPUT,
    ],
    examples: [
      ['twinrun check', 'Check this branch, here and in a second process'],
      ['twinrun check --accept tests/test_price.py::test_heavy', 'The patch is meant to change what that test expects'],
      [
        "twinrun check --accept unnoticed:shop/tax.py::vat --reason 'Tested in staging'",
        'Waive one concern of any kind',
      ],
      ['twinrun check --base main --markdown report.md', 'With a report for the pull request'],
    ],
  },
  shake: {
    describe: 'Run one side under varied conditions, to find tests that depend on them',
    args: true,
    options: [...SIDE, 'budget', 'seed', 'only', 'skip', 'changed', 'jobs', 'allow-side-effects', ...OUTPUT],
    examples: [
      ['twinrun shake --changed', 'Shake the test files of this branch'],
      ['twinrun shake --only order', 'Look for tests that depend on each other'],
    ],
  },
  doctor: {
    describe: 'Check that each host can import the tests and is a fair twin of this machine; runs no tests',
    args: true,
    options: [...SIDES, 'mirror', 'include', ...OUTPUT],
    examples: [['twinrun doctor -H me@box', 'Check a new server']],
  },
  run: {
    describe: "Run one side with pytest's own output, and write a test record, test-receipt.json",
    args: true,
    options: [
      ...SIDE,
      'mirror',
      'include',
      'repeat',
      'receipt',
      'nonce',
      'replay',
      'swap-packages',
      'allow-side-effects',
      ...OUTPUT,
    ],
    examples: [
      ['twinrun run -- -q', 'Run here'],
      ['twinrun run -H box --nonce 81f2', "Run on a host, answering a verifier's challenge"],
    ],
  },
  verify: {
    describe: 'Check that a receipt is real, green and for this source',
    words: '[file]',
    options: [
      ...SIDE,
      'nonce',
      'rerun',
      'require-full',
      'require-proof',
      'require-check',
      'base',
      'allow-plain',
      ...OUTPUT,
    ],
    examples: [
      ['twinrun verify --require-check --require-full', 'Demand a passing check of the whole suite'],
      ['twinrun verify --rerun', 'Run the tests again, and compare'],
    ],
  },
  prove: {
    describe: 'Check that the tests call the change, and fail when it is broken',
    args: true,
    options: [...SIDE, 'base', 'receipt', 'nonce', 'budget', 'jobs', 'allow-side-effects', ...OUTPUT],
    examples: [['twinrun prove --base main', 'Try the tests of this branch']],
  },
  receipt: {
    describe: "Print one side's runtime receipt",
    options: [...SIDE, 'script', ...OUTPUT],
    examples: [
      ['twinrun receipt > laptop.txt', 'Save it, for diff'],
      ['twinrun receipt --script > receipt.py', 'Make a script for a CI job'],
    ],
  },
  diff: {
    describe: 'Compare two saved receipts or logs, with no connection',
    words: '<a> <b> [junit..]',
    options: [...RULES, ...OUTPUT],
    examples: [
      ['twinrun diff laptop.txt ci.log', 'Compare this machine with a CI job'],
      ['twinrun diff test-receipt.json ci.log ci.xml', 'With outcomes: the JUnit file is for the side that has none'],
      ['twinrun diff a.log b.log a.xml b.xml', 'With outcomes from two JUnit files'],
    ],
  },
  show: {
    describe: "Print the last result again, or one test's failure on each side",
    words: '[test]',
    options: OUTPUT,
    examples: [
      ['twinrun show test_label', 'The failure and output of one test'],
      ['twinrun show --markdown report.md', 'A report of the last run, without running it again'],
    ],
  },
  init: {
    describe: 'Write hosts.json from what this project and machine have',
    options: ['host', 'config', 'verbose', 'json'],
    examples: [['twinrun init -H me@box', 'Configure one server']],
  },
  clean: {
    describe: 'Remove the workspaces on hosts, and old runs here',
    options: ['host', 'config', 'verbose', 'json'],
    examples: [['twinrun clean -H box', 'Leave nothing behind on a server']],
  },
  completion: {
    describe: 'Print the completion script for bash, zsh or fish',
    words: '[shell]',
    options: [],
    examples: [
      ['eval "$(twinrun completion bash)"', 'In ~/.bashrc'],
      ['eval "$(twinrun completion zsh)"', 'In ~/.zshrc, after compinit'],
      ['twinrun completion fish | source', 'In ~/.config/fish/config.fish'],
    ],
  },
} satisfies Record<string, CommandSpec>;

export type CommandName = keyof typeof SPECS;
export const COMMANDS: Record<CommandName, CommandSpec> = SPECS;

export function usageLine(name: CommandName): string {
  const spec = COMMANDS[name];
  const words = spec.words?.toUpperCase().replace(/[<>]/g, '').replace('..', '…');
  const rest = [words, spec.options.length > 0 && '[OPTIONS]', spec.args && '[-- PYTEST_ARGS]'].filter(Boolean);
  return ['twinrun', name === 'compare' ? '[compare]' : name, ...rest].join(' ');
}

export function logComesOnStdin({ from, green }: { from?: unknown; green?: unknown }): boolean {
  return [from, green].flat().includes('-');
}

export function didYouMean(word: string, known: string[]): string {
  const meant = nearest(word, known);
  return meant ? ` Did you mean ${meant}?` : '';
}
