import { codeOrTrackedTest, isEdited, type Tree } from '../project/index.ts';
import { listed } from '../text/words.ts';

const PROSE = /\.(?:md|rst)$/;

/**
 * Gives a way to ask which files of `tree` have been edited. Those that the first run changed are named at once and
 * then left out, as every experiment may change them again.
 */
export function watchEdits(root: string, tree: Tree, notice: (text: string) => void): () => string[] {
  const files = tree.entries.filter(({ kind, path }) => kind === 'file' && !PROSE.test(path));
  const edited = () => files.filter((entry) => isEdited(root, entry)).map(({ path }) => path);
  const early = new Set(edited());
  const named = [...early].filter(codeOrTrackedTest(tree));
  if (named.length > 0) notice(`${listed(named)} changed during the first run. If no test did that, run this again.`);
  return () => edited().filter((path) => !early.has(path));
}
