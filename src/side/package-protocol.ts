import * as z from 'zod';
import { line } from '../receipt/index.ts';
import { installerSettingsSchema, type Source } from './installers.ts';

const lines = (most: number) => z.array(line).max(most);

const packageSchema = z.object({
  name: line,
  version: line,
  /** Each as its name, the versions allowed, and whether its marker holds for that side's Python. */
  requires: z.array(z.tuple([line, line, z.boolean()])).max(500),
  requiresPython: line,
  editable: z.boolean(),
  /** It is an editable install of a folder in the project. */
  ofProject: z.boolean(),
  fromIndex: z.boolean(),
  /** A digest of its Python files; empty if unknown. */
  code: z.string().max(20),
  /** The wheel tags of compiled code, which are none if it only runs where it is. Null for pure Python. */
  builtFor: lines(100).nullable(),
});
export type Package = z.infer<typeof packageSchema>;
const packages = z.array(packageSchema).max(20_000);

const platformSchema = z.object({
  implementation: line,
  version: line,
  abi: line,
  executable: line,
  /** The file that it links to, which outlasts a venv. */
  base: line,
  system: line,
  machine: line,
  libc: line,
  /** Debian's Python cannot, until a further system package is installed. */
  makesVenvs: z.boolean(),
});
export type Platform = z.infer<typeof platformSchema>;

export type EnvChanges = Record<string, string | null>;

/** A side's own environment, and where to keep other versions: by default in the workspace. */
export interface OwnEnvironment {
  python: string;
  env: EnvChanges;
  searchLogin: boolean;
  store: string | null;
  /** Its installed packages do not count: the store is for a mirror. */
  bare?: boolean;
}

/** Which Python to look for, as in `CPython 3.12.1`, and the one that hosts.json names. */
export interface PythonSearch {
  wanted: string;
  named: string | null;
  env: EnvChanges;
  searchLogin: boolean;
}

export interface PackageRequests {
  'packages.list': object;
  'packages.interpreter': { wanted: string };
  'packages.fetch': {
    wanted: [name: string, version: string][];
    interpreter: string | null;
    source: Source | null;
    calls: number | null;
  };
  'packages.newest': { source: Source; requirement: string };
  'packages.settings': { subfolder: string };
  'packages.knows': { source: Source; name: string };
  'packages.releases': { source: Source; name: string; oldest: string; newest: string };
  'packages.pack': { names: string[] };
  'packages.unpack': { size: number; once: boolean };
  'packages.borrow': { sites: string[]; executable: string };
}

type WithOwn<All> = { [Op in keyof All]: All[Op] & { own: OwnEnvironment } };

/** What the agent can be asked about packages and mirrors. */
export interface EnvironmentRequests extends WithOwn<PackageRequests> {
  'mirror.survey': PythonSearch & { programs: string[] };
  'mirror.prepare': PythonSearch & { uvFrom: Source | null };
  'mirror.clear': { store: string };
  'mirror.build': {
    own: OwnEnvironment;
    packages: [name: string, version: string][];
    doubtful: string[];
    editable: { roots: string[]; renamed: Record<string, string> };
  };
  'mirror.finish': { record: string };
}

export const ENVIRONMENT_REPLIES = {
  'packages.list': z.object({ packages, sites: z.array(z.string()).max(1000) }),
  'packages.interpreter': z.object({ found: line.nullable(), misfits: lines(20_000) }),
  'packages.fetch': z.object({ packages, obstacle: line.nullable() }),
  'packages.newest': z.object({ packages, obstacle: line.nullable() }),
  'packages.settings': z.object({ settings: z.union([installerSettingsSchema, line]) }),
  'packages.knows': z.object({ knows: z.boolean(), obstacle: line.nullable() }),
  'packages.releases': z.object({ versions: lines(2000), wheelsOnly: z.boolean() }),
  'packages.pack': z.object({ path: z.string() }),
  'packages.unpack': z.object({}),
  'packages.borrow': z.object({}),
  'mirror.survey': z.object({ python: platformSchema.nullable(), programs: z.record(line, line) }),
  'mirror.prepare': z.object({
    python: platformSchema.nullable(),
    store: z.string(),
    obstacle: line.nullable(),
    lacksUv: z.boolean(),
  }),
  'mirror.clear': z.object({}),
  'mirror.build': z.object({ python: z.string(), faults: z.record(line, line) }),
  'mirror.finish': z.object({}),
};
