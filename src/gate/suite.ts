import { join } from 'node:path';
import { readSmallFile } from '../project/index.ts';
import { wordsOf } from './arguments.ts';

/** The settings by which a project says what its whole suite is. */
export type SuiteSettings = Record<(typeof KEYS)[number], string[]>;

const KEYS = ['addopts', 'testpaths', 'python_files', 'norecursedirs'] as const;

/** In pytest's order, each with the sections that it reads. */
const FILES = {
  'pytest.toml': ['pytest'],
  '.pytest.toml': ['pytest'],
  'pytest.ini': ['pytest'],
  '.pytest.ini': ['pytest'],
  'pyproject.toml': ['tool.pytest.ini_options', 'tool.pytest'],
  'tox.ini': ['pytest'],
  'setup.cfg': ['tool:pytest'],
};

type Section = Record<string, unknown> | undefined;

/** Undefined if no file in `folder` configures pytest. */
export async function readSuiteSettings(folder: string): Promise<SuiteSettings | undefined> {
  for (const [name, sections] of Object.entries(FILES)) {
    const text = readSmallFile(join(folder, name));
    if (text === undefined) continue;
    for (const title of sections) {
      const section = name.endsWith('.toml') ? await tomlSection(text, title) : iniSection(text, title);
      if (!section) continue;
      const words = (value: unknown) => (Array.isArray(value) ? value.map(String) : wordsOf(String(value ?? '')));
      return Object.fromEntries(KEYS.map((key) => [key, words(section[key])])) as SuiteSettings;
    }
  }
  return undefined;
}

async function tomlSection(text: string, title: string): Promise<Section> {
  const { parse } = await import('smol-toml');
  try {
    return title.split('.').reduce<Section>((table, key) => table?.[key] as Section, parse(text));
  } catch {
    return undefined;
  }
}

function iniSection(text: string, title: string): Section {
  const body = text
    .replace(/^[ \t]*[#;].*\n?/gm, '')
    .split(/^(?=\[)/m)
    .find((part) => part.startsWith(`[${title}]`));
  const settings = body?.matchAll(/^(\w+)[ \t]*[=:](.*(?:\n+[ \t].*)*)/gm);
  return settings && Object.fromEntries([...settings].map(([, key, value]) => [key, value]));
}
