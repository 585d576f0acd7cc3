import { posix } from 'node:path';
import * as z from 'zod';

export type Pin = [name: string, version: string];

/** Each throws on text that is not of its format. */
export const PARSERS: [name: RegExp, parse: (text: string) => Promise<Pin[]>][] = [
  [/^(uv|poetry|pdm)\.lock$|^pylock(\..+)?\.toml$/, tomlPins],
  [/^Pipfile\.lock$/, pipfilePins],
  [/^pixi\.lock$|conda-lock\.ya?ml$/, condaPins],
];

const tomlPackage = z.object({
  name: z.string(),
  version: z.string().optional(),
  source: z.record(z.string(), z.unknown()).default({}),
  directory: z.unknown().optional(),
  editable: z.boolean().optional(),
  path: z.string().optional(),
  url: z.string().optional(),
});
const tomlLock = z.object({ package: z.array(tomlPackage).default([]), packages: z.array(tomlPackage).default([]) });

async function tomlPins(text: string): Promise<Pin[]> {
  const { parse } = await import('smol-toml');
  const lock = tomlLock.parse(parse(text));
  return [...lock.package, ...lock.packages].flatMap((entry) =>
    entry.version && !isFolder(entry) ? [[entry.name, entry.version] as Pin] : [],
  );
}

/** The project itself, or a neighbour in its workspace, has whatever version its source says today. */
function isFolder({ source, directory, editable, path, url }: z.infer<typeof tomlPackage>): boolean {
  const inUv = source.editable ?? source.virtual ?? source.directory;
  const inPdm = editable || isLocalSource(path ?? url);
  return inUv !== undefined || source.type === 'directory' || inPdm || directory !== undefined;
}

function isLocalSource(location: string | undefined): boolean {
  if (location === undefined || /\.(whl|zip|conda|tar\.\w+)$/.test(location)) return false;
  return location.startsWith('file:') || !location.includes('://');
}

const pipfileGroup = z.record(z.string(), z.object({ version: z.string().optional() }));
const pipfileLock = z.object({ _meta: z.unknown().optional() }).catchall(pipfileGroup);

async function pipfilePins(text: string): Promise<Pin[]> {
  const { _meta, ...groups } = pipfileLock.parse(JSON.parse(text));
  return Object.values(groups)
    .flatMap((group) => Object.entries(group))
    .flatMap(([name, { version }]) => (version?.startsWith('==') ? [[name, version.replace(/^=+/, '')] as Pin] : []));
}

const condaPackage = z.object({
  name: z.string().optional(),
  version: z.string().optional(),
  conda: z.string().optional(),
  pypi: z.string().optional(),
  path: z.string().optional(),
  purls: z.array(z.string()).optional().catch(undefined),
});
const condaLock = z.union([
  z.object({ packages: z.array(condaPackage) }),
  z.object({ package: z.array(condaPackage) }),
]);

async function condaPins(text: string): Promise<Pin[]> {
  const { parse } = await import('yaml');
  // The failsafe schema reads every value as text, so version 1.10 does not become 1.1.
  const lock = condaLock.parse(parse(text, { schema: 'failsafe', logLevel: 'error', maxAliasCount: -1 }));
  const pins = ('packages' in lock ? lock.packages : lock.package).flatMap(condaPin);
  // conda's tzdata, xxhash and others are C libraries or data; the Python package of that name is python-NAME.
  const names = new Set(pins.map(([name]) => name));
  const bindings = pins.flatMap(([name, version]): Pin[] => {
    const bare = name.replace(/^python-|-python$|-py$/, '');
    return bare !== name && names.has(bare) ? [[bare, version]] : [];
  });
  return [...pins, ...bindings];
}

function condaPin(entry: z.infer<typeof condaPackage>): Pin[] {
  if (isLocalSource(entry.pypi ?? entry.conda ?? entry.path)) return [];
  // Newer pixi locks leave the name and version to the file name, NAME-VERSION-BUILD.conda.
  const file = /^(.+)-([^-]+)-[^-]+\.(?:conda|tar\.bz2)$/.exec(posix.basename(entry.conda ?? ''));
  const { name = file?.[1], version = file?.[2]?.replace(/%21/g, '!').replace(/%2B/gi, '+') } = entry;
  if (!name || !version) return [];
  // Package URLs give the names that Python knows a conda package by: none, for one that is not Python.
  const names = entry.purls?.flatMap((purl) => /^pkg:pypi\/([\w.-]+)/.exec(purl)?.[1] ?? []) ?? [name];
  return names.map((known) => [known, version]);
}
