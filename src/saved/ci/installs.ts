import { normaliseName } from '../../project/index.ts';
import { listingReader } from './listings.ts';
import type { MemoryBudget } from './memory-budget.ts';
import { isPin, MOST_PACKAGES, NAME, nameAndVersion, pipReader } from './pip.ts';
import { readSystemPackage } from './system-packages.ts';

/** What the log has told of the environment so far. */
export interface Installed {
  versions: Map<string, string>;
  /** From a freeze or a listing, so nothing else is there. */
  isWhole: boolean;
  /** Installed from a folder or a URL. */
  own: Set<string>;
  /** Named by conda or a distribution, and perhaps otherwise by an index. */
  guessed: Set<string>;
}

const UV = new RegExp(`^([-+~]) ${NAME}(?:==(\\S{1,100})( \\(from )?| @ )`);
const POETRY = new RegExp(
  `^[-•*?] (Installing|Updating|Downgrading|Removing) ${NAME} \\(([^)]{1,1000})\\)(?!: Failed|: Skipped(?!.*Already))`,
);
const PDM = new RegExp(`^(?:\\S{1,3} )?(Install|Update|Remove) ${NAME} (?:\\S{1,100} -> )?(\\S{1,100}) successful$`);
const NEW_ENVIRONMENT =
  /^(?:Creating virtualenv \S+ in |Creating virtual ?env(?:ironment)? at: |Virtualenv is created successfully|Creating a virtualenv for this project)/;
const CONDA_ENVIRONMENT = /^(?:environment location:|Prefix:|# packages in environment at) (\S{1,500}?):?$/;
/** pip freeze leaves these out. */
const UNLISTED = ['pip', 'setuptools', 'wheel'];

const nothing = (): Installed => ({ versions: new Map(), isWhole: false, own: new Set(), guessed: new Set() });

/** Follows what a job installs and lists. The last word on a package stands. */
export function installReader(memory: MemoryBudget) {
  let now = nothing();
  /** The system's packages, which a virtual environment does not see. */
  const system = new Map<string, string>();
  /** uv says only afterwards that an install was for a tool. */
  let uv: [name: string, version: string | undefined, isOwn: boolean][] | undefined;
  let condaPrefix: string | undefined;

  const set = (written: string, version: string | undefined, into = now.versions) => {
    const [name, kept] = [memory.keep(normaliseName(written)), memory.keep(version ?? '')];
    now.guessed.delete(name);
    if (!isPin([name, kept])) into.delete(name);
    else if (into.size < MOST_PACKAGES && !now.own.has(name)) into.set(name, kept);
  };
  const setOwn = (name: string) => {
    if (now.own.size < MOST_PACKAGES) now.own.add(memory.keep(normaliseName(name)));
    set(name, undefined);
  };
  const pip = pipReader(({ versions, own }) => {
    own.forEach(setOwn);
    for (const [name, version] of versions) set(name, version);
  });
  const listings = listingReader(memory, (rows, isWhole) => {
    pip.end();
    if (isWhole)
      now = {
        ...now,
        isWhole,
        guessed: new Set(),
        versions: new Map([...now.versions].filter(([name]) => UNLISTED.includes(name))),
      };
    for (const [name, version] of rows) version ? set(name, version) : setOwn(name);
  });
  const endUv = () => {
    for (const [name, version, isOwn] of uv ?? []) isOwn ? setOwn(name) : set(name, version);
    uv = undefined;
  };
  const settle = () => {
    endUv();
    listings.end();
    pip.end();
  };
  const reset = () => {
    settle();
    now = nothing();
  };

  const addUv = (line: string) => {
    const [, sign, name, version, from] = (uv && UV.exec(line)) || [];
    if (name && uv && uv.length < MOST_PACKAGES)
      uv.push([name, sign === '-' ? undefined : version, sign !== '-' && (!!from || !version)]);
    else if (/^Installed \d+ executables?: /.test(line)) uv = undefined;
    else if (/^(?:Installed|Uninstalled) \d+ packages? in /.test(line)) uv ??= [];
    else if (uv?.length && line) endUv();
  };
  const addLocked = (line: string) => {
    const [, action, name, versions = ''] = POETRY.exec(line) ?? PDM.exec(line) ?? [];
    // Poetry puts the folder, URL or commit after such a package's version.
    const version = versions.split(' -> ').at(-1);
    if (name && action?.startsWith('Remov')) set(name, undefined);
    else if (name) version?.includes(' ') ? setOwn(name) : set(name, version);
    const project = /^Installing the current project: (\S+) \(/.exec(line)?.[1];
    if (project) setOwn(project);
  };
  const addSystem = (line: string) => {
    const prefix = CONDA_ENVIRONMENT.exec(line)?.[1];
    if (prefix && prefix !== condaPrefix) reset();
    if (prefix) condaPrefix = memory.keep(prefix);
    const { name, version, from } = readSystemPackage(line) ?? {};
    if (!name) return;
    set(name, version, from === 'distribution' ? system : now.versions);
    if (from === 'conda' && now.versions.has(name)) now.guessed.add(memory.keep(name));
  };

  const addLine = (line: string) => {
    addUv(line);
    if (listings.addLine(line)) return;
    if (NEW_ENVIRONMENT.test(line)) reset();
    pip.addLine(line);
    for (const [name] of nameAndVersion(/^Successfully uninstalled (\S+)$/.exec(line)?.[1] ?? '')) set(name, undefined);
    addLocked(line);
    addSystem(line);
  };

  return {
    addLine,
    /** The tests will run in another environment than the one so far. */
    reset,
    /** The job begins a step or a command, which ends what the last one printed. */
    addCommand(text: string) {
      settle();
      listings.addCommand(text);
    },
    snapshot(): Installed {
      settle();
      const { versions, own, guessed, isWhole } = now;
      const seen = system.has('pytest') && !versions.has('pytest') ? [...system] : [];
      if (!memory.hasRoom('setup', 40 * (versions.size + own.size + guessed.size + 2 * seen.length))) return nothing();
      const unsure = [...guessed, ...seen.flatMap(([name]) => (versions.has(name) ? [] : name))];
      return { versions: new Map([...seen, ...versions]), isWhole, own: new Set(own), guessed: new Set(unsure) };
    },
  };
}
