import { posix } from 'node:path';
import { groupBy } from '../group-by.ts';
import { decodeText } from '../text/decode.ts';
import { LOCK_FILES } from './locks/read.ts';
import type { Entry, Tree } from './tree.ts';

const INSTALLED_FROM = new RegExp(
  `(?:^|/)(?:${[
    '[^/]*(?:require(?:ment)?s|constraints?|reqs|deps|dependencies)(?:[^/]*|[^/]*/.+)\\.(?:txt|in|pip)',
    '[^/]+\\.(?:lock|whl)|pylock\\.[^/]+\\.toml|[^/]*conda-lock\\.ya?ml',
    '(?:[^/]+[._-])?(?:environment|conda)(?:[._-][^/]+)?\\.ya?ml',
    '(?:pyproject|pixi|uv|poetry|pdm|hatch|tox)\\.toml|setup\\.(?:py|cfg)|tox\\.ini|Pipfile|pip\\.conf|\\.python-version',
  ].join('|')})$`,
);

/** The files that these programs read without being told to. */
const READ_BY = new Map([
  ['make', ['GNUmakefile', 'makefile', 'Makefile']],
  ['just', ['justfile', 'Justfile', '.justfile']],
  ['task', ['Taskfile.yml', 'Taskfile.yaml']],
  ['nox', ['noxfile.py']],
  ['invoke', ['tasks.py']],
]);

/** A Makefile or a manifest mentions source too, so only these count there, and whatever follows `-r` or `-c`. */
const INCLUDED = /\.(?:txt|in|pip|(?:ba)?sh|mk|tar\.gz|zip)$/;
const WORD =
  /(?<=^|\s|["'])(-[rc]\s*|--(?:requirement|constraint)[\s=]+)?([^\s"'`;&|<>()[\]{},=:]+)|[^\s"'`;&|<>()[\]{},=:]+/g;
/** A pattern, a command's output, or a variable that is not just a path's first folder. It could name any of those. */
const COMPUTED_NAME = /[*`]|\$\(|\$\{?[A-Za-z_]\w*\b(?!\}?"?\/)/;
const LARGEST_READ = 1024 * 1024;
const INSTALLING_STEP =
  /^(?:\S+ -m (?:venv|ensurepip|pip install)|\S*pip3? install|uv (?:sync|venv|pip (?:install|sync))|(?:poetry|pdm|pipenv|pixi) (?:install|sync)|\. \S+\/activate)(?: [^;&|`$\n]*)?$/;

/** Whether a `setup` line does nothing but make an environment, so that a mirror can take its place. */
export function onlyInstalls(line: string): boolean {
  return line.split('&&').every((step) => INSTALLING_STEP.test(step.trim()));
}

/** Every file that a `setup` line may install from, in the tree's order. It is due again when one of them changes. */
export function setupInputs(line: string, tree: Tree): Entry[] {
  const paths = new Set(tree.entries.map(({ path }) => path));
  const isModule = (path: string) => path.endsWith('/setup.py') && paths.has(path.replace(/setup\.py$/, '__init__.py'));
  const inputs = new Set(tree.entries.filter(({ path }) => INSTALLED_FROM.test(path) && !isModule(path)));
  // A script may change its folder, so a name stands for every file that has it.
  const nameOf = ({ path }: Entry) => posix.basename(path);
  const named = new Map(groupBy(tree.entries, nameOf).map((group) => [nameOf(group[0]), group]));
  const includable = [...named.keys()].filter((name) => INCLUDED.test(name));
  const follow = (text: string, isScript: boolean) => {
    const words = [...text.matchAll(WORD)].flatMap(([whole, option, word = whole]) => {
      if (isScript) return [word, ...(READ_BY.get(word) ?? [])];
      return option || INCLUDED.test(word) ? word : [];
    });
    const computed = isScript && COMPUTED_NAME.test(text) ? includable.splice(0) : [];
    for (const name of [...words.map((word) => posix.basename(word)), ...computed]) {
      for (const entry of named.get(name) ?? []) inputs.add(entry);
      named.delete(name);
    }
  };
  follow(line, true);
  // The loop also reaches what it adds.
  for (const entry of inputs) {
    const name = nameOf(entry);
    if (entry.size > LARGEST_READ || LOCK_FILES.includes(name) || name.endsWith('.whl')) continue;
    // The content of a link is its target.
    const text = decodeText(Buffer.concat([...tree.content(entry)]));
    follow(text, entry.kind === 'link' || /\.(?:ba)?sh$/.test(name) || /^#!.*sh\b/.test(text));
  }
  return tree.entries.filter((entry) => inputs.has(entry));
}
