import { readdirSync, readFileSync } from 'node:fs';

const PYTHON_FOLDER = new URL('../python/', import.meta.url);
/** Python changes the first at start-up, and a pyenv shim the others, so the agent is told what they were. */
const KEPT_VARIABLES = ['LC_CTYPE', 'PATH', 'PYENV_VERSION', 'PYENV_DIR', 'PYENV_HOOK_PATH'];
/** Where a host may have a Python that a login without a terminal does not find. */
const HIDDEN_PYTHONS = ['.pyenv/versions/3*', '.local/share/uv/python/*', '*conda3', 'miniforge3', '.local'].map(
  (folder) => `"$HOME"/${folder}/bin/python3`,
);

/** What the agent imports anyway. Named in the command, they load while its first bytes are on their way. */
const EARLY_IMPORTS = 'json,queue,subprocess,typing';
const REMARKS = /^ *""".*\n| *# .*/gm;

export const NO_PYTHON = 'twinrun: no Python';

/** Where a side keeps the code between commands, and the key that its file must be signed with. */
export interface KeptCode {
  seal: string;
  /** From the side's home, or from its cache folder. Empty for nowhere. */
  place: string;
  inCache?: boolean;
}

/** The shell line that starts Python at the far end, and the program that it then reads from its stdin. */
export function launcher(preferred: string[], kept: KeptCode): { script: string; program: Buffer } {
  // JSON of strings is a Python literal too.
  const call = `start(*${JSON.stringify([kept.seal, kept.place, kept.inCache ? 'yes' : ''])})`;
  const program = Buffer.from(`${pythonSource('loader.py').replace(REMARKS, '')}\n${call}\n`);
  const safe = preferred.filter((path) => /^\/[^'"`$!\\\n]+$/.test(path)).map((path) => `"${path}"`);
  const variables = KEPT_VARIABLES.map((name) => `"${name}\${${name}+=}\${${name}-}"`).join(' ');
  const start = `exec "$p" -ISB -X utf8 -c "import sys,${EARLY_IMPORTS};exec(sys.stdin.buffer.read(${program.length}))" ${variables}`;
  const candidates = [...safe, 'python3', 'python', ...HIDDEN_PYTHONS].join(' ');
  const script = `for p in ${candidates}; do command -v "$p" >/dev/null 2>&1 && ${start}; done; echo "${NO_PYTHON}" >&2`;
  return { script, program };
}

let usual: Buffer | undefined;

/** The source of the agent and the probe, as the loader asks for it. */
export function usualCode(): Buffer {
  usual ??= Buffer.from(JSON.stringify([modulesOf('twinrun_agent'), modulesOf('twinrun_probe')]));
  return usual;
}

function modulesOf(folder: string): Record<string, string> {
  const files = readdirSync(new URL(folder, PYTHON_FOLDER)).filter((name) => name.endsWith('.py'));
  return Object.fromEntries(files.map((name) => [name.slice(0, -3), pythonSource(`${folder}/${name}`)]));
}

export function pythonSource(path: string): string {
  return readFileSync(new URL(path, PYTHON_FOLDER), 'utf8');
}
