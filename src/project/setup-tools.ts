import { shellLine } from '../text/quote.ts';

/** What a `setup` line is to aim at. */
export interface SetupTarget {
  /** The local Python's, as in `3.12`. */
  minor?: string;
  /** What the host has, if twinrun has looked: programs by name, and a Python of that minor that can make a venv. */
  host?: { programs: string[]; python?: string };
}

export const SETUP_PROGRAMS = ['uv', 'poetry', 'pdm', 'pipenv', 'pixi'];
export const VENV_PYTHON = '.venv/bin/python';
export const UV_INSTALL = 'uv pip install --python .venv';
const INSTALL_LINES: Record<string, string> = {
  uv: 'curl -LsSf https://astral.sh/uv/install.sh | sh',
  pixi: 'curl -fsSL https://pixi.sh/install.sh | sh',
};
const INSTALLING_STEP =
  /^(?:\S+ -m (?:venv|ensurepip|pip install)|\S*pip3? install|uv (?:sync|venv|pip (?:install|sync))|(?:poetry|pdm|pipenv|pixi) (?:install|sync)|\. \S+\/activate)(?: [^;&|`$\n]*)?$/;

/** The steps that make `.venv` and install into it. */
export interface Steps {
  /** uv's option for the Python, with a space before it. */
  forMinor: string;
  newEnvironment: string;
  install: string;
}

/** With Python's own venv and pip, unless the host is known to lack them and to have uv. */
export function stepsFor({ minor, host }: SetupTarget): Steps {
  // One that is not on PATH may be in a place where uv does not look.
  const wanted = host?.python?.includes('/') ? host.python : minor;
  const forMinor = wanted ? ` ${shellLine(['--python', wanted])}` : '';
  if (host && !host.python && host.programs.includes('uv'))
    return { forMinor, newEnvironment: uvEnvironment(forMinor), install: UV_INSTALL };
  const newEnvironment = `${shellLine([host?.python ?? `python${minor ?? 3}`])} -m venv .venv`;
  return { forMinor, newEnvironment, install: `${VENV_PYTHON} -m pip install` };
}

export function uvEnvironment(forMinor: string): string {
  return `uv venv --allow-existing${forMinor} .venv`;
}

/** The tools of a line that the host is not known to have, each with a way to get it. */
export function neededBy(setup: string, { minor = '3', host }: SetupTarget): string[] {
  const started = setup.split(' && ').map((step) => step.split(' ', 1)[0]);
  const lacking = SETUP_PROGRAMS.filter((name) => started.includes(name) && !host?.programs.includes(name));
  const installer = host?.programs.includes('uv') ? 'uv tool' : 'pipx';
  const lacksPython = !host?.python && setup.includes(' -m venv ');
  return [
    ...(lacksPython ? [`Python ${minor} with venv (on Debian or Ubuntu: apt install python${minor}-venv)`] : []),
    ...lacking.map((name) => `${name} (${INSTALL_LINES[name] ?? `${installer} install ${name}`})`),
  ];
}

/** Whether a line does nothing but make an environment, as all suggested ones do. A mirror takes its place. */
export function onlyInstalls(setup: string): boolean {
  return setup.split('&&').every((step) => INSTALLING_STEP.test(step.trim()));
}
