import type { Result } from '../../../src/result/index.ts';

/** The kind of each concern about a test, by the test's name within its file. */
export function kinds({ concerns = [] }: Result): Record<string, string> {
  const found: Record<string, string> = {};
  for (const { test, kind, accepted } of concerns) {
    const name = test?.replace(/^.*?::/, '');
    if (name) found[name] = [found[name], accepted ? 'accepted' : kind].filter(Boolean).join(' ');
  }
  return found;
}

export function concernOf({ concerns = [] }: Result, name: string) {
  return concerns.find(({ test }) => test?.endsWith(name));
}

export const SETTINGS = {
  'pytest.ini': '[pytest]\npythonpath = .\n',
  '.gitignore': '__pycache__\ntest-receipt.json\n',
};
