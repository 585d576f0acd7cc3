import type { Outcome } from '../outcomes/index.ts';
import { type FieldRow, type Move, OPENINGS, type Opening } from '../receipt/index.ts';
import type { Rate } from '../result/index.ts';
import { listed, plural } from '../text/words.ts';
import { OBSTACLES, type Version, versionText } from './obstacles.ts';

/** What an explainer has to say: the `kind` of one of the sentences below, with the values that it takes. */
export type Fact = { [Kind in keyof Table]: { kind: Kind } & ValuesOf<Table[Kind]> }[keyof Table];

type Table = typeof SENTENCES;
type ValuesOf<Sentence> = Sentence extends (values: infer Values, verbs: Verbs) => string ? Values : unknown;

type SideVersions = { side: string; versions: Version[] };
type Measured = Rate & { interval: [low: number, high: number] };
/** A program or path that one side has. */
type Lead = { name: string; has: string; lacks: string };
type Names = { names: string[] };
type Fields = { fields: string[] };
type Labels = { labels: string[] };
/** `Fact` is derived from the sentences. So one that holds a fact takes these whole, and declares its return type. */
type Facts = { facts: Fact[] };
type Hindered = { obstacle: Fact };
type Effect = { effect: Fact };

/** What became of a test where it did not have the outcome that is explained. It may be known only to have got that far. */
export type Against = Outcome | 'selected' | 'collected';
/** For the outcome that is explained, such as "hangs", and for the one that it is set against. */
type Verbs = Record<'fails' | 'passes', string>;

const VERBS: Partial<Record<Against, string>> = {
  passed: 'passes',
  failed: 'fails',
  error: 'fails',
  timeout: 'hangs',
  crashed: 'crashes',
};
const VALUE_NAMES: Record<string, string> = { hashseed: 'seed ', umask: 'umask ' };
const UNMOVABLE: Record<string, string> = { platform: 'system', filesystem: 'file system', cpu_count: 'CPUs' };
const CANNOT_VARY = {
  'one-cpu': 'only one CPU is usable here, so several were not tried',
  'no-affinity': 'macOS cannot keep a process to one CPU',
  'unknown-limit': 'the open-file limit is unknown',
  'low-limit': 'the open-file limit is low already',
  'one-test': 'there is only one test, so no other order',
};
const DROPPED = {
  'no-effect': 'did not take effect',
  'needs-copy': 'needs a copy, where pytest does not start',
  'stops-pytest': 'stops pytest itself',
};

const SENTENCES = {
  // A cause.
  values({ field, passing, failing }: { field: string; passing: string; failing: string }, { fails, passes }: Verbs) {
    const name = field.startsWith('env:') ? `${variable(field)} ` : (VALUE_NAMES[field] ?? '');
    const under = (value: string) => `${preposition(field)} ${name}${value}${field === 'cpu_count' ? ' CPUs' : ''}`;
    return `${passes} ${under(passing)}, ${fails} ${under(failing)}`;
  },
  moved: ({ field, labels, isFix }: Labels & { field: string; isFix: boolean }, { fails, passes }: Verbs) =>
    `${isFix ? passes : fails} ${preposition(field)} ${listed(labels)}`,
  order: ({ polluters, needs }: Record<'polluters' | 'needs', string[]>) =>
    polluters.length > 0 ? `after ${listed(polluters)}` : `unless it runs after ${listed(needs)}`,
  versions({ passing, failing }: Record<'passing' | 'failing', SideVersions>, { fails, passes }: Verbs) {
    const on = ({ side, versions }: SideVersions) => `${versions.map(versionText).join(' and ')} (${side})`;
    return `${passes} with ${on(passing)}, ${fails} with ${on(failing)}`;
  },
  'tried-as': ({ interpreter }: { interpreter: string }) => `tried as ${interpreter}`,
  companions: ({ names }: Names) => `${listed(names)} had to be swapped with it`,
  'as-in-clone': ({ commit }: { commit: string }) => `that is how it is in a fresh clone of ${commit.slice(0, 7)}`,
  assumed: ({ log, only }: { log: string; only?: string[] }) =>
    `${only ? listed(only) : 'this'} is a guess, as ${log} does not show it`,
  undated: 'that release may be newer than the job, since the log, the index or the installer has no dates',
  'more-causes': 'another difference may change it too',
  'never-passed': 'it was not seen to pass, so that may only let it reach a failure with another cause',
  'takes-more': ({ side, candidates }: { side: string; candidates: string[] }) =>
    `that alone does not break the other side, so it may take something else on ${side} as well${candidates.length > 0 ? `: ${listed(candidates, 5)}` : ''}`,
  'may-take-more': (fact: Hindered & { side: string; untriedOn: string }): string =>
    `it may take something else on ${fact.side} as well (not tried on ${fact.untriedOn}: ${sentence(fact.obstacle)})`,

  // What a cause or a suspect is.
  suspects: (fact: Facts, verbs: Verbs): string => `possible causes, not confirmed: ${joined(fact.facts, verbs)}`,
  'not-its-value': (fact: Effect & { side: string }, verbs: Verbs): string =>
    `it ${sentence(fact.effect, verbs)}, but ${fact.side} is not like that, and its own value cannot be tried`,
  'two-clocks': (fact: Effect & Partial<Names>, verbs: Verbs): string =>
    `it ${sentence(fact.effect, verbs)}, but only Python's clock was moved, and ${fact.names ? listed(fact.names) : 'something else'} may have read the real one`,
  recompiled: (fact: Effect, verbs: Verbs): string =>
    `it ${sentence(fact.effect, verbs)}, but Python gives this warning only for a module with no bytecode, so remove __pycache__ on both sides`,
  'other-value': (fact: Effect, verbs: Verbs): string =>
    `it ${sentence(fact.effect, verbs)}, but the log's message has a word or number that no rerun with that change gave, so it may be another failure`,
  'maybe-slower': ({ label }: { label: string }, { fails }: Verbs) =>
    `it ${fails} in ${label}, as any test with a deadline would, and the log does not show that the job was slower`,
  unreached: ({ fields, names }: Fields & Names) =>
    `changing ${listed(fields, 6)} made no difference, but may not have reached ${listed(names) || 'all that the test ran'}`,
  'other-build': ({ name, has, lacks, places }: Lead & { places?: (string | undefined)[] }) =>
    `${name} is another build on each side${places ? `: ${places[0]} on ${has}, ${places[1]} on ${lacks}` : ''}`,
  'other-content': ({ name }: { name: string }) => `${name} has other content on each side`,
  'missing-program': ({ name, has, lacks, folder }: Lead & { folder: string }) =>
    `${has} has ${name} in ${folder}, and ${lacks} has none on its PATH`,
  'missing-path': ({ name, has, lacks }: Lead) => `${has} has ${name}, and ${lacks} has not`,
  'missing-module'(module: Lead & { file?: string; isMirror: boolean; mayBePackaged?: boolean }) {
    const { name, has, lacks, file } = module;
    if (!file) return `${lacks} finds no module ${name}, so print its __file__ on ${has} to see where it comes from`;
    const remedy = module.isMirror
      ? 'a mirror has only the files of installed packages, so install it as one, or move it into the project'
      : `install it on ${lacks}, or move it into the project`;
    return `${lacks} finds no module ${name}, and ${has} has ${file}${module.mayBePackaged ? '' : ` (${remedy})`}`;
  },
  'more-leads': ({ count }: { count: number }) => `${count} more like these`,
  plugin: ({ name, side, fields }: Fields & { name: string; side: string }) =>
    `the plugin ${name} sets ${listed(fields.map((id) => (id === 'order' ? 'the order' : variable(id))))} on ${side}`,
  slower: ({ side, than, factor }: { side: string; than: string; factor: number }) =>
    `${side} takes ${Number(factor.toPrecision(2))} times as long as ${than} for the same work`,
  service: ({ services }: { services: string[] }) =>
    `the test needs ${services.length > 0 ? `the service at ${listed(services)}` : 'the network or a socket'}`,
  differs({ field, row, passing, failing }: { field: string; row?: FieldRow; passing: string; failing: string }) {
    const entries = (row?.id === 'sys_path' ? (row.details ?? []) : []).map(({ local, remote }) =>
      remote === '-' ? `${local} only on ${passing}` : `${remote} only on ${failing}`,
    );
    if (entries.length > 0) return `sys.path has ${listed(entries)}`;
    if (row?.id === 'ignored_file' && row.note) return `ignored files, of which these were ${row.note}`;
    if (!row || row.local === row.remote) return `${field} differs`;
    return `${row.local} on ${passing} against ${row.remote} on ${failing}`;
  },
  unread: ({ fields }: Fields) => `${listed(fields.map(variable))}, which the test was not seen to read`,
  withheld: ({ fields }: Fields) => `not tried without --allow-side-effects: ${listed(fields)}`,

  // Why a version was not tried.
  'untried-versions': untriedText,
  'tried-nearest': (tried: Version) => `its index would not give that, so ${versionText(tried)} was tried`,
  ...OBSTACLES,

  // No cause.
  'no-suspect': 'it differs every time, and no difference in the receipts is left as a suspect',
  'only-in-place': "it could not be run that way in a copy, so look at the project's own path, and at the temp folder",
  'nothing-touched': ({ isTraced }: { isTraced: boolean }) =>
    isTraced
      ? 'nor is any program or file that both sides were seen to look for, so look at what else the test uses'
      : 'it did not report which programs and files it used',
  'cut-short': ({ suspects }: { suspects?: string[] }) =>
    `the search was cut short${suspects ? `; ${listed(suspects)} is suspected, and not confirmed` : ''}`,
  'differs-in-copy': ({ outcome }: { outcome: Outcome }) =>
    `its outcome is "${outcome}" in a copy of the project with nothing else changed, so experiments there say nothing`,
  'not-reproduced': ({ log, isFix }: { log: string; isFix: boolean }) =>
    `nothing that was tried makes it ${isFix ? 'pass' : 'fail'} here as it does in ${log}`,
  'ends-otherwise': ({ labels }: Labels) => `it ends in another way with ${listed(labels)}`,
  'absent-here': 'the run here has no such test',
  'masked-case': 'its parameters are masked, so twinrun cannot tell which case it is here',
  'not-run-here': 'it did not run here',
  'no-exception': ({ log }: { log: string }) =>
    `${log} does not show its exception, so twinrun cannot tell whether a failure here is the same one`,

  // A test that varies.
  sometimes: (rates: Record<'with' | 'without', Measured>, { fails }: Verbs) =>
    `but only sometimes: it ${fails} ${rateText(rates.with)} with that, and ${rateText(rates.without)} without`,
  rates: ({ sides }: { sides: [name: string, rate: Measured][] }, { fails }: Verbs) =>
    `it ${fails} ${sides.map(([name, rate]) => `${rateText(rate)} on ${name}`).join(', and ')}`,
  likelier: ({ labels, rate }: Labels & { rate: Measured }, { fails }: Verbs) =>
    `likelier with ${listed(labels)}: it then ${fails} ${rateText(rate)}`,
  'always-fails': (_: unknown, { fails }: Verbs) =>
    `it now ${fails} every time on both sides, so something outside the project may have changed since the first run`,
  unmeasured: 'it varies, and the search was cut short before its rate was measured',
  'not-again': ({ runs, missed }: { runs: number; missed: number }) =>
    `it did not fail again in ${plural(runs, 'run')} on each side, which could miss a rate below ${percent(missed)}`,
  'search-cut-short': 'the search for a cause was cut short',
  'rate-suspects': ({ fields }: Fields) => `suspects: ${listed(fields, 6)}`,
  'worse-on': ({ side }: { side: string }) => `it is worse on ${side}, but the reason was not found`,
  'too-few': 'these runs are too few to tell whether the sides differ',
  'rates-alike': 'these runs show no difference between the sides, so look at the test before the machines',

  // Where a job's packages are known from.
  'packages-pinned': ({
    log,
    files,
    commit,
    isGuess,
  }: {
    log: string;
    files: string[];
    commit?: string;
    isGuess: boolean;
  }) =>
    `${log}: the packages that it does not list are taken from ${listed(files)}${commit ? ` at ${commit.slice(0, 7)}` : ''}${isGuess ? ', as a guess' : ''}.`,
  'pins-unused': ({ log, files, had }: { log: string; files: string[]; had: Version }) =>
    `${log}: it ran ${versionText(had)}, so the versions in ${listed(files)} are not used, and those that it does not list are unknown.`,
  'packages-unlisted': ({ log }: { log: string }) =>
    `${log}: it lists no packages, and no lock or pins stand in, so their versions are unknown.`,
  'packages-unknown': ({ names }: Names) => `unknown in the job: ${listed(names, 6)}`,

  // What a job had and no run here had.
  'gap-consent': ({ moves }: { moves: Move[] }) =>
    `${listed([...movesText(moves), 'guesses that take something away'], 6)} (needs --allow-side-effects)`,
  'gap-read-variables': ({ names }: Names) => `${listed(names, 6)}, which the job sets and the test reads`,
  'gap-versions': (fact: Hindered & { versions: Version[] }): string =>
    `${listed(fact.versions.map(versionText))} (${sentence(fact.obstacle)})`,
  'gap-arguments': ({ args }: { args: string[] }) => `these arguments of its command: ${listed(args, 5)}`,
  'gap-unexpanded': ({ args }: { args: string[] }) =>
    `${listed(args, 5)} in its command, whose value the log does not show`,
  'gap-packages': ({ names }: Names) => `its packages, where they are unknown: ${listed(names, 6)}`,
  'gap-commit': ({ commit, isMerge }: { commit: string; isMerge: boolean }) =>
    `its commit ${commit.slice(0, 7)}${isMerge ? ', a merge' : ''}`,
  'gap-clone': ({ error }: { error: string }) => `a fresh clone (${error})`,
  'gap-variables': ({ names }: Names) => `the variables and secrets ${listed(names, 6)}`,
  'gap-services': ({ names }: Names) => `its services: ${listed(names)}`,
  'gap-field': ({ field, value }: { field: string; value: string }) => `its ${UNMOVABLE[field] ?? field}: ${value}`,
  'gap-unshown': 'the variables, programs and files that a log does not show',

  // What to do next.
  capture:
    'Save the script that `twinrun receipt --script` prints as receipt.py, have the job run `python receipt.py -- PYTEST_ARGS` in place of pytest, and give twinrun that log.',
  'allow-side-effects': 'If nothing that the tests can reach is of value, add --allow-side-effects.',
  'swap-packages': "Add --swap-packages, so that twinrun may install the job's versions in a throwaway environment.",
  'use-python': (python: Version) => `Install ${versionText(python)} if you lack it, and run this again.`,
  'give-variables': ({ names }: Names) =>
    `Give ${listed(names, 6)} the job's value with --env NAME=VALUE, and run this again.`,
  'give-job-variables':
    "Give those of the job's variables that the test may read, each with --env NAME=VALUE, and run this again.",
  'give-arguments': 'Put those of its arguments that you trust after --, and run this again.',
  'give-values': "Put its arguments after --, with the values that the job's variables had, and run this again.",
  fetch: ({ commit }: { commit: string }) => `Fetch it with \`git fetch origin ${commit}\`, and run this again.`,
  'check-out': ({ commit }: { commit?: string }) =>
    `Check out the job's commit, ${commit ? `${commit.slice(0, 12)}, ` : ''}and run this again. If only your own arguments leave it out, drop them.`,
  'select-test': 'Give arguments after -- that run it, and no -x.',
  'use-host': "Start the job's image or system as a host, and run `twinrun why -H HOST` against it.",
  'look-at-path': "Look for a dependence on the project's own path or on the temp folder: the job had others too.",

  // What `shake` did not cover.
  'no-locale': ({ field, trait, example }: { field: string; trait: string; example?: string }) =>
    `${field}: no locale with ${trait} is installed (such as ${example})`,
  'cannot-vary': ({ field, reason }: { field: string; reason: keyof typeof CANNOT_VARY }) =>
    `${field}: ${CANNOT_VARY[reason]}`,
  dropped: ({ field, label, reason }: { field: string; label: string; reason: keyof typeof DROPPED }) =>
    `${field}: ${label} ${DROPPED[reason]}`,
  'not-permitted'({ fields, side, tests, open }: Fields & { side: string; tests: string[]; open: Opening[] }) {
    const others = fields.filter((field) => !field.startsWith('env:'));
    const what =
      others.length < fields.length ? [...others, plural(fields.length - others.length, 'variable')] : others;
    const needs = open.map((each) => OPENINGS[each]).join(' and ');
    const why = needs ? `for ${listed(tests, 2)}, the sandbox must leave open ${needs}` : `${side} has no sandbox`;
    return `${listed(what, 6)}: not tried without --allow-side-effects, as ${why}`;
  },
  untraced: (fact: Facts & { test: string; outcome: Outcome }): string =>
    `${fact.test}: ${factsText(fact.facts, fact.outcome)}`,
  'ended-early': ({ tests }: { tests: string[] }) => `a varied run ended before ${listed(tests)}`,
  'did-not-start': ({ error }: { error?: string }) =>
    `pytest did not start in one varied run, and a rerun did not show why: ${error}`,
  'stops-pytest': ({ labels, error }: Labels & { error?: string }) => `with ${listed(labels)}: ${error}`,
  unplayed: ({ count, planned, stopped }: { count: number; planned: number; stopped: string }) =>
    `${count} of ${planned} varied runs: ${stopped}`,
};

/** `outcome` is the one that the facts explain. */
export function factsText(facts: Fact[], outcome: Outcome = 'failed', against: Against = 'passed'): string {
  const verb = (each: Against) => VERBS[each] ?? `is ${each}`;
  // Two kinds of failure would read the same.
  const passes = verb(against) === verb(outcome) ? 'fails in another way' : verb(against);
  return joined(facts, { fails: verb(outcome), passes });
}

/** Moves by their labels, with those that come by the dozen counted. */
export function movesText(moves: Move[]): string[] {
  const isUnset = ({ field, conditions }: Move) =>
    field.startsWith('env:') && conditions.env?.[variable(field)] === null;
  const counted: [(move: Move) => boolean, (count: number) => string][] = [
    [
      ({ field, approximate }) => field === 'packages' && !approximate,
      (count) => `${plural(count, 'package')} as the job had them`,
    ],
    [
      ({ field, approximate }) => field === 'packages' && !!approximate,
      (count) => `${plural(count, 'package')} as guessed`,
    ],
    [({ field }) => field === 'checkout', () => 'a fresh clone'],
    [({ field }) => field === 'ignored_file', () => 'no ignored files'],
    [({ field }) => field === 'cwd', () => "a path like the job's"],
    [isUnset, (count) => `${plural(count, 'variable')} unset`],
  ];
  const single = moves.filter((move) => !counted.some(([applies]) => applies(move))).map(({ label }) => label);
  const groups = counted.flatMap(([applies, words]) =>
    moves.some(applies) ? words(moves.filter(applies).length) : [],
  );
  return [...new Set([...single, ...groups])];
}

export function percent(chance: number): string {
  return `${chance > 0 && chance < 0.01 ? (100 * chance).toPrecision(1) : Math.round(100 * chance)}%`;
}

function joined(facts: Fact[], verbs: Verbs): string {
  return facts.map((fact) => sentence(fact, verbs)).join('; ');
}

function sentence(fact: Fact, verbs: Verbs = { fails: 'fails', passes: 'passes' }): string {
  const words = SENTENCES[fact.kind] as string | ((values: Fact, verbs: Verbs) => string);
  return typeof words === 'string' ? words : words(fact, verbs);
}

function untriedText({ sides }: { sides: (SideVersions & Partial<Hindered>)[] }): string {
  const pairs = sides[0]?.versions.map((_, index) =>
    sides.map(({ side, versions }) => `${versionText(versions[index] as Version)} on ${side}`).join(' against '),
  );
  const reasons = sides.flatMap(({ side, obstacle }) => (obstacle ? [[side, sentence(obstacle)]] : []));
  const [one, other] = reasons.map(([, reason]) => reason);
  const apart = reasons.map(([side, reason]) => `not tried on ${side}: ${reason}`).join('; ');
  const why = !one ? 'no swap cleared it' : one === other ? `not tried: ${one}` : apart;
  return `${pairs?.join(', ')} (${why})`;
}

function preposition(field: string): string {
  return field === 'timezone' || field === 'locale' ? 'in' : 'with';
}

function variable(field: string): string {
  return field.slice('env:'.length);
}

function rateText({ failed, runs, interval }: Measured): string {
  const [low, high] = interval.map(percent);
  return `${failed} of ${runs} (${low?.slice(0, -1)} to ${high})`;
}
