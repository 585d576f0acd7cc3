import type { Result } from '../../src/result/index.ts';
import type { Files } from '../support/folder.ts';
import { Scene } from '../support/scene.ts';

export const SETTINGS = {
  'pytest.ini': '[pytest]\npythonpath = .\n',
  '.gitignore': '__pycache__\ntest-receipt.json\n',
};

/** Runs at once take a further agent, and some are made again alone. */
export const IN_TURN = ['--jobs', '1'];

/** A Python expression, which needs `sys`. */
export const IS_TRACED =
  'sys.getprofile() or hasattr(sys, "monitoring") and any(map(sys.monitoring.get_tool, range(6)))';

/** A check varies nothing that the base pins, which saves four runs or more. */
const PINS = { 'tox.ini': '[testenv]\nsetenv =\n  PYTHONHASHSEED=0\n  TZ=UTC\n  LC_ALL=C.UTF-8\n' };

/** A project with `before` committed, and `after` written over it. */
export function changed(before: Files, after: Files, { isVaried = false } = {}): Scene {
  const scene = new Scene({ ...(!isVaried && PINS), ...before });
  scene.write(after);
  return scene;
}

/** The same where no code is broken on purpose, which saves most of the runs. */
export function unbroken(before: Files, after: Files): Scene {
  const scene = changed(before, after);
  scene.configure({ notProved: ['*.py'] });
  return scene;
}

/** Each verdict, by the test's name within its file. */
export function verdicts({ tests }: Result): Record<string, string> {
  return Object.fromEntries(tests.map(({ id, verdict }) => [id.replace(/^.*?::/, ''), verdict]));
}

export function statuses({ changes }: Result): Record<string, string> {
  return Object.fromEntries(changes.map((change) => [change.function, change.status]));
}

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
