import { listed, plural } from '../../text/words.ts';
import { defineField, type Move } from '../field.ts';

export const source = defineField({
  id: 'source',
  weight: 100,
  refuses: true,
  show({ digest, differing, foreign }) {
    if (foreign[0]) return `${foreign[0].module} from elsewhere`;
    return differing.length > 0 ? `${plural(differing.length, 'other file')}` : digest.slice(0, 12);
  },
  compare(local, remote) {
    const [foreign] = [...local.foreign, ...remote.foreign];
    const differing = [...local.differing, ...remote.differing];
    if (foreign) return { status: 'differs', note: `${foreign.module} was imported from ${foreign.path}` };
    if (differing.length > 0) return { status: 'differs', note: `changed or missing: ${listed(differing, 5)}` };
    return local.digest === remote.digest ? 'same' : 'differs';
  },
  decision: ({ note }) => ({
    first: note?.includes('imported from')
      ? 'Make each side import its own tree: pip install -e . there, or set pythonpath in the pytest settings'
      : 'Bring both checkouts to the same source, or let twinrun sync it',
    notYet: 'Reading anything into the outcomes',
  }),
});

export const ignoredFile = defineField({
  id: 'ignored_file',
  weight: 65,
  show: (paths) => listed(paths, 2) || 'none',
  compare(local, remote) {
    const details = [
      ...onlyIn(local, remote).map((path) => ({ local: path, remote: '-' })),
      ...onlyIn(remote, local).map((path) => ({ local: '-', remote: path })),
    ];
    return details.length > 0 ? { status: 'differs', details } : 'same';
  },
  decision({ details = [] }) {
    const here = details
      .filter((detail) => detail.remote === '-')
      .map((detail) => JSON.stringify(patternFor(detail.local)));
    return {
      first:
        here.length > 0
          ? `If tests need them and they hold no secret, add to hosts.json: "include": [${here.slice(0, 3).join(', ')}]`
          : 'Remove what earlier runs left on the host: twinrun clean',
      notYet: 'Committing generated files',
    };
  },
  // The repository never travels, so it is worth an experiment but not a row on every run.
  moves: ({ own, other, here }) => [...onlyIn(own, other), ...(here ? ['.git/'] : [])].map(hideMove),
  shakes: (own) => own.map(hideMove),
});

/** The gitignore pattern that matches this path alone. */
function patternFor(path: string): string {
  return `/${path.replace(/[[\]*?\\]/g, '\\$&')}`;
}

function onlyIn(own: string[], other: string[]): string[] {
  const theirs = new Set(other);
  return own.filter((path) => !theirs.has(path));
}

function hideMove(path: string): Move {
  return { field: 'ignored_file', label: `no ${path}`, conditions: { copy: { hide: [path] } }, took: () => true };
}
