import { join, posix } from 'node:path';
import {
  type Argument,
  afterPytest,
  gitignoreRules,
  readArguments,
  readSuiteSettings,
  type SuiteSettings,
  wordsOf,
} from '../../project/index.ts';
import { type Job, LOCAL, type Run } from '../../side/index.ts';
import type { Secrets } from '../../text/secrets.ts';
import { clip } from './outcomes.ts';

/** How a run chose its tests. */
export interface Selection {
  /** pytest's own view: the options in force, by name, and the paths. */
  narrowed: string[];
  /** What the user gave: arguments and PYTEST_ADDOPTS. Undefined where that is not known in full. */
  given: string[] | undefined;
  deselected: number;
  /** The project root, as the side spells it. */
  root: string;
  subfolder: string;
  rootdir: string;
}

const DEFAULTS: SuiteSettings = {
  addopts: [],
  testpaths: [],
  python_files: ['test_*.py', '*_test.py'],
  norecursedirs: ['*.egg', '.*', '_darcs', 'build', 'CVS', 'dist', 'node_modules', 'venv'],
};
const SPELLINGS: Record<string, string> = {
  '--override-ini': '-o',
  '--config-file': '-c',
};
export const DESELECTING = ['-k', '-m', '--deselect'];
/** These choose by what earlier runs or git recorded, so they are no part of a project's definition of its suite. */
const BY_HISTORY = /^--(?:lf|last-failed|(?:sw|stepwise)(?:-skip|-reset)?|testmon(?:-forceselect|-nocollect)?|picked)$/;
const COLLECTOR_OFF = /^no:(?:unittest|python)$/;
const COLLECTING_SETTING = /^(?:addopts|testpaths|python_\w+|norecursedirs)=/;

/** What kept `run`, started with `args`, from being the whole suite. */
export async function subsetOfRun(
  job: Job,
  run: Run,
  args: string[],
  files: string[],
  subfolder = job.project.subfolder,
): Promise<string[]> {
  const { project, settings, secrets } = job;
  const added = addedOptions(job, run.side);
  const isUnknown = added === undefined && !!run.receipt?.env?.PYTEST_ADDOPTS;
  const given = maskArguments([...wordsOf(added), ...afterPytest(wordsOf(settings.command)), ...args], secrets, files);
  const selection = {
    // The side has masked these.
    narrowed: run.narrowed,
    given: isUnknown ? undefined : given,
    deselected: [...run.tests.values()].filter(({ outcome }) => outcome === 'deselected').length,
    root: run.root ?? project.root,
    subfolder,
    rootdir: run.rootdir,
  };
  const reasons = await subsetOf(selection, project.root, files);
  return reasons.map((reason) => clip(maskUnlessNamed(reason, secrets, files)));
}

/** What kept a run from being the suite that bare pytest runs in the project root. `files` are those of the tree. */
export async function subsetOf(selection: Selection, root: string, files: string[]): Promise<string[]> {
  const { narrowed, deselected, rootdir, subfolder } = selection;
  const atRoot = await readSuiteSettings(root);
  const inner = /^\.(?:$|\.)|^\//.test(rootdir) ? undefined : await readSuiteSettings(join(root, rootdir));
  const own = readArguments((inner ?? atRoot ?? DEFAULTS).addopts);
  const given = readArguments(selection.given ?? []);
  const isSure = selection.given && !given.some(({ name }) => name.startsWith('@'));
  const named = (list: Argument[], flag: string) => list.filter(({ name }) => (SPELLINGS[name] ?? name) === flag);
  const spelled = ({ words }: Argument) => words.join(' ');

  const options = narrowed.flatMap((flag) => {
    if (!flag.startsWith('-') || BY_HISTORY.test(flag) || (DESELECTING.includes(flag) && deselected === 0)) return [];
    // Some harmless options, such as --strict-markers, are an -o to pytest.
    const asked = named(given, flag).filter(({ value = '' }) => flag !== '-o' || COLLECTING_SETTING.test(value));
    if (asked.length > 0) return asked.map(spelled);
    return isSure && (flag === '-o' || named(own, flag).length > 0) ? [] : [flag];
  });
  const byHistory = [...given, ...own].map(({ name }) => name).filter((name) => BY_HISTORY.test(name));
  options.push(...new Set(byHistory.length > 0 ? byHistory : narrowed.filter((flag) => BY_HISTORY.test(flag))));
  // A plugin's own option may deselect tests too, as when a suite is split among CI jobs.
  const foreign = given.filter(({ kind }) => kind === 'other').map(spelled);
  const unexplained = deselected > 0 && options.length === 0 && (foreign.length > 0 || !isSure);

  const ownPaths = own.filter(({ kind }) => kind === 'path').map(({ name }) => name);
  const paths = narrowed.filter((word) => !word.startsWith('-'));
  const isOwn = !subfolder && paths.every((path) => ownPaths.includes(path));
  const whole = isOwn || coversSuite(paths, selection, atRoot ?? DEFAULTS, files);
  return [
    ...(whole ? [] : paths.length > 0 ? paths : [`${subfolder}/`]),
    ...options,
    ...named(given, '-p')
      .filter(({ value = '' }) => COLLECTOR_OFF.test(value))
      .map(spelled),
    ...(unexplained ? [`${deselected} deselected under ${foreign.join(' ') || 'PYTEST_ADDOPTS'}`] : []),
  ];
}

/** Masks pytest's arguments, but leaves a choice of tests fit for a rerun. `names` are the project's paths and ids. */
export function maskArguments(args: string[], secrets: Secrets, names: string[]): string[] {
  return args.map((word, index) => {
    const masked = secrets.mask(word);
    const kind = masked !== word && readArguments(args.slice(0, index + 1)).at(-1)?.kind;
    return kind === 'path' || kind === 'selects' ? maskUnlessNamed(word, secrets, names) : masked;
  });
}

/** A password that is also a folder's name is not kept secret by hiding the folder. */
function maskUnlessNamed(text: string, secrets: Secrets, names: string[]): string {
  const masked = secrets.mask(text);
  const shown = masked.split('***').map((part) => part.replace(/\W/g, '\\$&'));
  const hidden = new RegExp(`^${shown.join('(.+)')}$`, 's').exec(text)?.slice(1);
  return hidden?.every((piece) => names.some((name) => name.includes(piece))) ? text : masked;
}

function coversSuite(paths: string[], { root, subfolder }: Selection, settings: SuiteSettings, files: string[]) {
  const given = (paths.length > 0 ? paths : ['.']).map((path) => posix.resolve(root, subfolder, path));
  const setting = (key: keyof SuiteSettings) => (settings[key].length > 0 ? settings : DEFAULTS)[key];
  const testpaths = settings.testpaths.map((path) => posix.normalize(path).replace(/\/$/, ''));
  const searched = gitignoreRules(
    testpaths.length === 0 || testpaths.includes('.') ? ['*'] : testpaths.map((path) => `/${path}`),
  );
  const skipped = gitignoreRules(setting('norecursedirs').map((name) => `${name.replace(/\/$/, '')}/`));
  const doctests = settings.addopts.includes('--doctest-modules') ? ['*.py'] : [];
  const tests = gitignoreRules([...setting('python_files'), ...doctests]);
  const suite = files.filter(
    (path) => path.endsWith('.py') && tests.ignores(path) && searched.ignores(path) && !skipped.ignores(path),
  );
  const isGiven = (path: string) => given.some((start) => `${posix.resolve(root, path)}/`.startsWith(`${start}/`));
  // With no test file to go by, only the root itself is sure to hold them all.
  return suite.length > 0 ? suite.every(isGiven) : isGiven('.');
}

function addedOptions({ env, config, settings }: Job, side: string): string | undefined {
  const host = config.hosts.find(({ name }) => name === side);
  const inherits = side === LOCAL || (host?.route.kind === 'process' && !host.cleanEnv);
  return { ...(inherits && { ...env, ...config.local.env }), ...host?.env, ...settings.env }.PYTEST_ADDOPTS;
}
