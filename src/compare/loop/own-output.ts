import { join } from 'node:path';
import { ownOutputTest, readSmallFile, statsOf } from '../../files.ts';
import { digestOf, isCode, type Tree } from '../../project/index.ts';

/** Finds the files in the project that hold the watch's own output, each round of which would otherwise be a save. */
export class OwnOutput {
  /** What the last round put on stdout. */
  printed = '';
  private readonly known = new Set<string>();
  private readonly isRedirect = ownOutputTest();

  /** `opening` is the first line on stderr. */
  constructor(
    private readonly root: string,
    private readonly opening: string,
  ) {}

  /** As with `> log.txt`, or with `| tee log.txt`, which only its content gives away. */
  isIn(path: string): boolean {
    if (this.known.has(path) || isCode(path)) return this.known.has(path);
    const file = join(this.root, path);
    const text = readSmallFile(file) ?? '';
    const isEcho = text.slice(0, 2000).includes(this.opening) || (!!this.printed && text.includes(this.printed));
    if (isEcho || this.isRedirect(statsOf(file))) this.known.add(path);
    return this.known.has(path);
  }

  /** Such a file would grow while it is being sent. */
  leftOutOf(tree: Tree): Tree {
    if (this.known.size === 0) return tree;
    const entries = tree.entries.filter(({ path }) => !this.known.has(path));
    return { ...tree, entries, digest: digestOf(entries) };
  }
}
