import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { realPath, realPathInside } from '../../files.ts';
import { type Entry, isCacheOrEnvironment, isCode } from '../../project/index.ts';
import { sha256 } from '../../text/sha256.ts';
import { withLineFeeds } from './git-view.ts';

/** A link may lead to a home folder or a data set, or in a circle. */
const MOST_PATHS = 5000;

/** The links that lead to no source: out of the project, or to something ignored or excluded. */
export function linksOut(root: string, entries: Entry[]): string[] {
  const links = entries.filter(({ kind }) => kind === 'link').map(({ path }) => path);
  return links.filter((link) => !holdsSource(root, join(root, link), entries));
}

/** Whether `file`, once links are followed, is one of `entries` or a folder above one. */
export function holdsSource(root: string, file: string, entries: Entry[]): boolean {
  const inner = realPathInside(root, file);
  if (inner === undefined) return false;
  return inner === '' || entries.some(({ path, kind }) => kind === 'file' && `${path}/`.startsWith(`${inner}/`));
}

/** A digest of the code behind a link. Undefined if there is none, or it cannot all be read. */
export function codeBehind(root: string, link: string): string | undefined {
  const lines: string[] = [];
  const paths = [link];
  try {
    for (const path of paths) {
      if (paths.length > MOST_PATHS) return undefined;
      const file = join(root, path);
      const stats = existsSync(file) ? statSync(file) : undefined;
      if (stats?.isFile() && (isCode(path) || isCode(realPath(file))))
        lines.push(`${sha256(withLineFeeds(readFileSync(file)))} ${path.normalize()}\0`);
      if (stats?.isDirectory() && !isCacheOrEnvironment(`${path}/`))
        paths.push(...readdirSync(file).map((name) => `${path}/${name}`));
    }
  } catch {
    return undefined;
  }
  return lines.length > 0 ? sha256(lines.sort().join('')) : undefined;
}
