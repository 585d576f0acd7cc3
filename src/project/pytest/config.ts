import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { orNothing } from '../../error.ts';
import { readSmallFile } from '../../files.ts';
import { wordsOf } from './arguments.ts';

/** The settings by which a project says what its whole suite is. */
export type SuiteSettings = Record<(typeof KEYS)[number], string[]>;
type Section = Record<string, unknown> | undefined;

const KEYS = ['addopts', 'testpaths', 'python_files', 'norecursedirs'] as const;

/** In pytest's order. A file that other tools share configures pytest only if it holds the `heading`. */
const FILES: { name: string; sections: string[]; heading?: RegExp }[] = [
  { name: 'pytest.toml', sections: ['pytest'] },
  { name: '.pytest.toml', sections: ['pytest'] },
  { name: 'pytest.ini', sections: ['pytest'] },
  { name: '.pytest.ini', sections: ['pytest'] },
  {
    name: 'pyproject.toml',
    sections: ['tool.pytest.ini_options', 'tool.pytest'],
    heading: /^[ \t]*(?:\[[ \t]*tool\.pytest\b|(?:tool\.)?pytest\.ini_options\b)/m,
  },
  { name: 'tox.ini', sections: ['pytest'], heading: /^\[pytest\]/m },
  { name: 'setup.cfg', sections: ['tool:pytest'], heading: /^\[tool:pytest\]/m },
];

export const PYTEST_CONFIG_FILES: string[] = FILES.map(({ name }) => name);

export function configuresPytest(folder: string): boolean {
  return configIn(folder) !== undefined;
}

/** Undefined if no file in `folder` configures pytest. */
export async function readSuiteSettings(folder: string): Promise<SuiteSettings | undefined> {
  const config = configIn(folder);
  return config && suiteSettings(await pytestSection(config.name, config.text));
}

export function suiteSettings(section: Section): SuiteSettings {
  const words = (value: unknown) => (Array.isArray(value) ? value.map(String) : wordsOf(String(value ?? '')));
  return Object.fromEntries(KEYS.map((key) => [key, words(section?.[key])])) as SuiteSettings;
}

/** What a file of that name and text says to pytest. Undefined if pytest would pass over it. */
export async function pytestSection(name: string, text: string): Promise<Section> {
  const file = FILES.find((each) => each.name === name);
  if (!file || file.heading?.test(text) === false) return undefined;
  const readSection = name.endsWith('.toml') ? tomlSection : iniSection;
  return (await Promise.all(file.sections.map((title) => readSection(text, title)))).find(Boolean) ?? {};
}

/** The same, with the tables that plugins keep beside it, such as `[tool.pytest_env]`. */
export async function testSettings(name: string, text: string): Promise<Section> {
  const tools = name === 'pyproject.toml' ? await tomlSection(text, 'tool') : undefined;
  const plugins = Object.entries(tools ?? {}).filter(([key]) => /^pytest[_-]/.test(key));
  const own = await pytestSection(name, text);
  return plugins.length > 0 ? { ...own, ...Object.fromEntries(plugins) } : own;
}

/** `text`, with the sections for pytest that `other` has. Undefined if they cannot be taken over as they stand. */
export async function withTestSettingsOf(name: string, text: string, other: string): Promise<string | undefined> {
  const sections = (whole: string, wanted: boolean) =>
    whole.split(/^(?=\[)/m).filter((part) => /^\[[ \t]*(?:tool[.:])?pytest/.test(part) === wanted);
  const joined = [...sections(text, false), '\n', ...sections(other, true)].join('');
  return isDeepStrictEqual(await testSettings(name, joined), await testSettings(name, other)) ? joined : undefined;
}

function configIn(folder: string) {
  for (const { name, heading } of FILES) {
    const text = readSmallFile(join(folder, name));
    if (text !== undefined && (heading?.test(text) ?? true)) return { name, text };
  }
  return undefined;
}

async function tomlSection(text: string, title: string): Promise<Section> {
  const { parse } = await import('smol-toml');
  return orNothing(() => title.split('.').reduce<Section>((table, key) => table?.[key] as Section, parse(text)));
}

function iniSection(text: string, title: string): Section {
  const body = text
    .replace(/^[ \t]*[#;].*\n?/gm, '')
    .split(/^(?=\[)/m)
    .find((part) => part.startsWith(`[${title}]`));
  const settings = body?.matchAll(/^(\w+)[ \t]*[=:](.*(?:\n+[ \t].*)*)/gm);
  return settings && Object.fromEntries([...settings].map(([, key, value]) => [key, value]));
}
