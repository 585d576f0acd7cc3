import { opened } from '../../experiment/index.ts';
import { PYTHON, pythonOf } from '../../packages/index.ts';
import { compareReceipts, type Move, versionOf } from '../../receipt/index.ts';
import { listed, plural } from '../../text/words.ts';
import { describeServices, obstacleTo, servicesOf } from '../host/index.ts';
import { missedRate, percent } from '../rates/index.ts';
import type { Explanation, Search } from '../search/index.ts';
import type { LogQuestion } from './explain.ts';

const UNMOVABLE: Record<string, string> = {
  platform: 'its system',
  user: 'its user',
  filesystem: 'its file system',
  cpu_count: 'its CPUs',
};
/** What a CI system or a login sets for every job. */
const ROUTINE =
  /^(?:GITHUB|RUNNER|ACTIONS|CI|GITLAB|CIRCLE|JENKINS|HUDSON|BUILD|JOB|FF|ANDROID|JAVA|GOROOT|DOTNET|HOMEBREW|XDG|SSH|LC|Image|Python\d?)(?:_|OS$|Version$)|^(?:PATH|HOME|USER|LOGNAME|SHELL|PWD|OLDPWD|SHLVL|_|HOSTNAME|MAIL|LANG|TZ|PYTHONHASHSEED)$/;

export const CAPTURE_STEP =
  'Save the script that `twinrun receipt --script` prints as receipt.py, have the job run `python receipt.py -- PYTEST_ARGS` in place of pytest, and give twinrun that log.';

/** The answer for a test whose outcome in the log no run here has had. It suspects at most a service, and rules nothing out. `read` are the variables that it asks for. */
export function unexplained(question: LogQuestion, searches: Search[], read: string[]): Explanation {
  const { job, mends, side, needs } = question;
  const made = [...new Set(searches.flatMap((each) => each.made))];
  const setAside = [...new Set(searches.flatMap((each) => each.setAside.map(({ label }) => label)))];
  const derailed = setAside.length > 0 ? `; it ends in another way with ${listed(setAside)}` : '';
  const rare = `${plural(question.repeat, 'rerun')}, which could miss a failure rarer than ${percent(missedRate(question.repeat))} (--repeat runs more)`;
  const withheld = searches.flatMap((each) => each.withheld ?? []);
  const gaps = [...(side.sandbox.lackedConsent ? [gapOfConsent(withheld)] : []), ...gapsOf(question, made, read)];
  const services = servicesOf([needs]);
  return {
    kind: services ? 'narrowed' : 'unexplained',
    causes: services ? ['service'] : [],
    services,
    detail: `nothing that was tried makes it ${mends ? 'pass' : 'fail'} here as it does in ${job.ci.name}${derailed}${services ? `; ${describeServices(services)}` : ''}`,
    tried: [...triedIn(made), "shake's variations", ...(mends ? [] : [rare])],
    notRebuilt: gaps.map(({ what }) => what),
    step: gaps.find(({ step }) => step)?.step ?? lastStep(question),
    recipe: mends
      ? {
          side,
          base: opened(needs?.open),
          suite: false,
          ordered: false,
          local: { base: { copy: {}, ...opened(needs?.open) }, moves: [] },
        }
      : undefined,
  };
}

function gapOfConsent(withheld: Move[]): { what: string; step: string } {
  return {
    what: `${listed([...triedIn(withheld), 'guesses that take something away'], 6)} (needs --allow-side-effects)`,
    step: 'If nothing that the tests can reach is of value, add --allow-side-effects.',
  };
}

function triedIn(made: Move[]): string[] {
  const isUnset = ({ field, label }: Move) => field.startsWith('env:') && label.endsWith(' unset');
  const counted: [(move: Move) => boolean, (count: number) => string][] = [
    [({ field }) => field === 'packages', (count) => `${plural(count, 'package')} as the job had them`],
    [({ field }) => field === 'checkout', () => 'a fresh clone'],
    [({ field }) => field === 'ignored_file', () => 'no ignored files'],
    [({ field }) => field === 'cwd', () => "a path like the job's"],
    [isUnset, (count) => `${plural(count, 'variable')} unset`],
  ];
  const single = made.filter((move) => !counted.some(([applies]) => applies(move))).map(({ label }) => label);
  const groups = counted.flatMap(([applies, words]) => (made.some(applies) ? words(made.filter(applies).length) : []));
  return [...new Set([...single, ...groups])];
}

/** What the job had and no run here had, those that the user can do something about first. */
function gapsOf(
  { target, job, swaps, receipt, side }: LogQuestion,
  made: Move[],
  read: string[],
): { what: string; step?: string }[] {
  const { ci, checkout, dropped, cloneFault } = job;
  const byReason = new Map<string, string[]>();
  for (const name of swaps.differing) {
    const reason = obstacleTo(target, { side, receipt, swaps }, name);
    const version =
      name === PYTHON
        ? pythonOf(job.receipt)
        : `${name} ${versionOf(job.receipt.packages?.versions ?? {}, name) ?? 'taken away'}`;
    if (reason) byReason.set(reason, [...(byReason.get(reason) ?? []), version]);
  }
  const stepFor = (reason: string) => {
    if (reason.includes('--swap-packages'))
      return "Add --swap-packages, so that twinrun may install the job's versions in a throwaway environment.";
    const install = /\(try: (.+)\)$/.exec(reason)?.[1];
    return install && ci.receipt.interpreter?.version !== receipt.interpreter?.version
      ? `Install that Python (${install}), and run this again.`
      : undefined;
  };
  const rows = compareReceipts(receipt, job.receipt).fields.filter(
    ({ id, status }) => status === 'differs' && UNMOVABLE[id] && !made.some(({ field }) => field === id),
  );
  const [commit] = ci.commits;
  const variables = variablesOnlyThere({ job, receipt });
  const [asked, others] = [true, false].map((wanted) => variables.filter((name) => read.includes(name) === wanted)) as [
    string[],
    string[],
  ];
  return [
    asked.length > 0 && {
      what: `${listed(asked, 6)}, which the job sets and the test reads`,
      step: `Give ${listed(asked, 6)} the job's value with --env NAME=VALUE, and run this again.`,
    },
    ...[...byReason].map(([reason, versions]) => ({ what: `${listed(versions)} (${reason})`, step: stepFor(reason) })),
    dropped.length > 0 && {
      what: `these arguments of its command: ${listed(dropped, 5)}`,
      step: 'Put those of its arguments that you trust after --, and run this again.',
    },
    !!commit &&
      checkout?.source !== 'logged' && {
        what: `its commit ${commit.slice(0, 7)}${checkout?.source === 'merged' ? ', a merge' : ''}`,
        step: checkout && `Fetch it with \`git fetch origin ${commit}\`, and run this again.`,
      },
    !!cloneFault && { what: `a fresh clone (${cloneFault})` },
    others.length > 0 && { what: `the variables and secrets ${listed(others, 6)}` },
    ci.services.length > 0 && { what: `its services: ${listed(ci.services)}` },
    ...rows.map(({ id, remote }) => ({ what: `${UNMOVABLE[id]}: ${remote}` })),
    !ci.hasBlock && { what: 'the variables, programs and files that a log does not show' },
  ].filter((gap) => gap !== false);
}

function lastStep(question: LogQuestion): string {
  if (!question.job.receipt.env) return CAPTURE_STEP;
  if (variablesOnlyThere(question).length > 0)
    return "Give those of the job's variables that the test may read, each with --env NAME=VALUE, and run this again.";
  return "Start the job's image or system as a host, and run `twinrun why -H HOST` against it.";
}

function variablesOnlyThere({ job, receipt }: Pick<LogQuestion, 'job' | 'receipt'>): string[] {
  const unshown = Object.entries(job.receipt.env ?? {}).flatMap(([name, { value }]) =>
    value === undefined ? name : [],
  );
  return [...new Set([...job.ci.hiddenVariables, ...unshown])].filter(
    (name) => !ROUTINE.test(name) && !receipt.env?.[name],
  );
}
