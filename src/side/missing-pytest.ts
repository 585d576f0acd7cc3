import { incomplete, type TwinrunError } from '../error.ts';
import { type SetupTarget, suggestSetup } from '../project/index.ts';
import { shellLine } from '../text/quote.ts';
import type { Job } from './job.ts';
import type { Side } from './side.ts';

/** Why a side cannot start pytest. A wrapper may bring a pytest of its own, so only the default command needs one. */
export function missingPytest(side: Side, job: Job): TwinrunError | undefined {
  const { name, host, python } = side;
  if (job.settings.command !== undefined) return undefined;
  if (python && python.version[0] * 100 + python.version[1] < 308) {
    const message = `${python.executable} on ${name} is Python ${python.version.join('.')}.`;
    return incomplete(
      'python-too-old',
      message,
      offering(side, job, 'set "python" in hosts.json to Python 3.8 or newer.'),
    );
  }
  if (python?.hasPytest) return undefined;
  if (side.mirror) {
    const lack = side.mirror.unmatched.find((each) => each.package === 'pytest')?.reason;
    const message = `The mirror on ${name} has no pytest${lack ? `: ${lack}` : ''}.`;
    return incomplete(
      'mirror-failed',
      message,
      `Give ${name} your version of Python, or a "setup" line and no mirror.`,
    );
  }
  const wanted = host ? host.python : job.config.local.python;
  const message = python
    ? `pytest is not installed for ${python.executable} on ${name}.`
    : `${wanted ?? 'Python'} was not found on ${name}, or does not start.`;
  return incomplete(python ? 'pytest-missing' : 'python-missing', message, installHint(side, job));
}

function installHint(side: Side, job: Job): string {
  if (side.host?.setup)
    return offering(
      side,
      job,
      `check that its "setup" line installs pytest, and that "python" names the interpreter that it makes.`,
    );
  if (side.host && !side.borrowsPython) {
    const { setup, python, needs } = suggestSetup(job.project.root, targetOf(side));
    const first = needs.length > 0 ? `give it ${needs.join(' and ')}, and ` : '';
    const entry = `\n  "setup": ${JSON.stringify(setup)},\n  "python": ${JSON.stringify(python)}`;
    return offering(side, job, `${first}add this to "${side.name}" in hosts.json:${entry}`);
  }
  const install = shellLine([side.python?.executable ?? 'python3', '-m', 'pip', 'install', 'pytest']);
  return `Activate the project's environment, or set "local": { "python": … } in hosts.json, or install it: ${install}`;
}

/** A host's `tools` were looked for if it could have had a mirror. */
function offering({ mirroring: { tools } }: Side, { mirrors }: Job, other: string): string {
  const offer = `Add ${mirrors.request}, and twinrun makes an environment like yours there.`;
  return tools ? `${offer}\nOr ${other}` : other.replace(/^./, (first) => first.toUpperCase());
}

function targetOf({ localPython, mirroring: { tools } }: Side): SetupTarget {
  const minor = localPython?.version.join('.');
  if (!tools) return { minor };
  const { python, programs } = tools;
  const usable = python?.makesVenvs && python.version.startsWith(`${minor}.`) ? python.base : undefined;
  const command = usable && usable === programs[`python${minor}`] ? `python${minor}` : usable;
  return { minor, host: { programs: Object.keys(programs), python: command } };
}
