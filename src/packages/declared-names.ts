import { basename, join } from 'node:path';
import { parse } from 'smol-toml';
import { orNothing } from '../error.ts';
import { readSmallFile } from '../files.ts';
import { LOCK_FILES, normaliseName, parseRequirements, readLock } from '../project/index.ts';
import type { Job } from '../side/index.ts';

export const REQUIREMENTS_FILE = /(?:requirements|constraints)[^/]*(?:\/[^/]+)?\.(?:txt|in)$/;
/** The keys of pyproject.toml and Pipfile below which lists hold requirements, and tables are keyed by package. */
const DEPENDENCY_KEY = /^(?:(?:dev-|optional-)?dependencies|dependency-groups|(?:dev-)?packages|deps)$/;
/** The same settings in setup.cfg and tox.ini, each with its indented lines. */
const INI_SETTING = /^(?:(?:install_requires|tests_require|deps) *=|\[options\.extras_require\])(.*(?:\n[^[\n].*)*)/gm;
/** Nothing else reads tox.ini for an index, and its packages may be that index's. */
const TOX_INDEX = /index[-_]?(?:url|server)|UV_\w*INDEX|find[-_]links|\s-[if]\s*(?:\w+:\/\/|\{)/i;

/** The packages that the project's own files name or require: its locks, requirements files and packaging files. */
export async function declaredNames({ project, tree }: Pick<Job, 'project' | 'tree'>): Promise<Set<string>> {
  const paths = (await tree()).entries.map(({ path }) => path);
  const read = (pattern: RegExp) =>
    paths.flatMap((path) => (pattern.test(path) ? (readSmallFile(join(project.root, path)) ?? []) : []));
  const locks = paths.filter((path) => LOCK_FILES.includes(basename(path)));
  const lines = [
    ...read(REQUIREMENTS_FILE),
    ...read(/(?:^|\/)(?:pyproject\.toml|Pipfile)$/).flatMap(inToml),
    ...read(/(?:^|\/)setup\.cfg$/).flatMap(inIni),
    ...read(/(?:^|\/)tox\.ini$/).flatMap((text) => (TOX_INDEX.test(text) ? [] : inIni(text))),
    ...read(/(?:^|\/)setup\.py$/).flatMap(inSetupScript),
  ];
  const { packages } = parseRequirements(lines.join('\n'));
  // In an index, the name of one that is required by its URL may be a stranger's.
  const required = packages.flatMap(({ name, range }) => (range.startsWith('@') ? [] : name));
  return new Set([...(await readLock(project.root, locks)).pins.keys(), ...required].map(normaliseName));
}

function inToml(text: string): string[] {
  const below = (value: unknown, key: string, inside: boolean): string[] => {
    if (Array.isArray(value)) return inside ? value.filter((item) => typeof item === 'string') : [];
    if (!value || typeof value !== 'object') return [];
    const holds = inside || DEPENDENCY_KEY.test(key);
    return Object.entries(value).flatMap(([name, inner]) =>
      holds && !Array.isArray(inner) ? name : below(inner, name, holds || DEPENDENCY_KEY.test(name)),
    );
  };
  const document: { tool?: Record<string, unknown> } = orNothing(() => parse(text)) ?? {};
  // Elsewhere `packages` lists the project's own folders.
  const { setuptools: _, hatch: _hatch, ...tool } = document.tool ?? {};
  return below({ ...document, tool }, '', false);
}

function inIni(text: string): string[] {
  return [...text.matchAll(INI_SETTING)].flatMap(([whole, body = '']) => {
    const lines = whole.startsWith('[') ? body : (body.split(/\n(?=\S)/, 1)[0] ?? '');
    return lines.split('\n').map((line) => line.replace(/^\w[\w-]* *=(?!=)|^\s+[\w!,-]+: /, ''));
  });
}

/** Only literal lists: the script is never run. */
function inSetupScript(text: string): string[] {
  const settings = text.matchAll(
    /(?:install_requires|tests_require)\s*=\s*\[(.*?)\]\s*[,)]|extras_require\s*=\s*\{(.*?)\}/gs,
  );
  return [...settings].flatMap(([, list, table]) =>
    [...(list ?? table ?? '').matchAll(/(["'])(.+?)\1(\s*:)?/g)].flatMap(([, , line = '', isKey]) =>
      isKey ? [] : line,
    ),
  );
}
