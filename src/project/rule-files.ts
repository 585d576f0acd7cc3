import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { orNothing } from '../error.ts';
import { withHome } from '../files.ts';
import { git, isRepository } from './git.ts';
import type { Project } from './root.ts';
import { signatureOf } from './stat-cache.ts';

const IN_GIT_FOLDER = ['info/exclude', 'index', 'config'];

/**
 * Gives a test for whether git still ignores and tracks what it did at `listedAt`, as far as that is decided outside
 * `folders`. Git is asked once, in the background, and the test then only looks at a few files.
 */
export function rulesUnchangedTest(project: Project, folders: string[], listedAt: number): () => Promise<boolean> {
  const repositories = folders.filter((folder) => (folder ? isRepository(join(project.root, folder)) : project.git));
  const signed = Promise.all(repositories.map((folder) => ruleFiles(resolve(project.root, folder)))).then(
    (lists) => [...new Set(lists.flat())].map((file) => ({ file, signature: sign(file, listedAt) })),
    () => undefined,
  );
  return async () => !!(await signed)?.every(({ file, signature }) => signature && signature === sign(file, listedAt));
}

/** Those that do not exist yet are among them. */
async function ruleFiles(root: string): Promise<string[]> {
  const [places, settings] = await Promise.all([
    git({ root }, ['rev-parse', ...IN_GIT_FOLDER.flatMap((name) => ['--git-path', name]), '--show-cdup']),
    git({ root }, ['config', '--list', '--show-origin', '-z']),
  ]);
  const lines = places.split('\n');
  const up = lines[IN_GIT_FOLDER.length] ?? '';
  const above = [...up.matchAll(/\//g)].map(({ index }) => `${up.slice(0, index)}/.gitignore`);
  const named = [...settings.matchAll(/(?:^|\0)(?:file:|core\.excludesfile\n)([^\0]+)/g)];
  const personal = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git');
  return [
    ...[...lines.slice(0, IN_GIT_FOLDER.length), ...above].map((path) => resolve(root, path)),
    ...named.map(([, path = '']) => resolve(root, up, withHome(path))),
    process.env.GIT_CONFIG_GLOBAL || join(homedir(), '.gitconfig'),
    join(personal, 'config'),
    join(personal, 'ignore'),
  ];
}

/** Nothing, for a file that may have changed since `listedAt`. */
function sign(file: string, listedAt: number): string | undefined {
  const stats = orNothing(() => statSync(file, { throwIfNoEntry: false }));
  return stats ? signatureOf(stats, listedAt) : 'absent';
}
