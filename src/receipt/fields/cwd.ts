import { type Conditions, FOLDER_NAME } from '../conditions.ts';
import { defineField, type Move } from '../field.ts';
import type { Receipt } from '../schema.ts';
import { configMoveKeys } from './pytest-config.ts';

/** A copy's path is built from these, never from a host's own path. */
const MARKS = [
  { mark: ' ', name: 'a space', pattern: /\s/, core: true },
  { mark: 'é', name: 'non-ASCII', pattern: /[^\0-\x7f]/, core: true },
  { mark: '[]', name: 'brackets', pattern: /[[\]]/, core: false },
  { mark: '()', name: 'parentheses', pattern: /[()]/, core: false },
  { mark: '+', name: 'a plus sign', pattern: /\+/, core: false },
];
const LONG_PATH = 200;

export const cwd = defineField({
  id: 'cwd',
  show({ path, relative }) {
    const traits = coreTraits(path);
    return `${relative ?? path}${traits && relative ? ` (${traits} in the path)` : ''}`;
  },
  compare(local, remote) {
    if (local.path === remote.path) return 'same';
    if (coreTraits(local.path) !== coreTraits(remote.path)) return 'differs';
    if (local.relative && remote.relative) return local.relative === remote.relative ? 'equivalent' : 'differs';
    if (lastName(local.path) === lastName(remote.path)) return 'equivalent';
    return { status: 'unknown', note: 'the saved receipt does not say where the project root is' };
  },
  decision: () => ({
    first: "Print Path.cwd() and the test file's path on both sides, and quote paths in commands",
    notYet: 'Trusting relative imports and paths',
  }),
  brief: { first: 'Print Path.cwd() on both sides', notYet: 'Trusting relative paths' },
  moves({ own: { root: own = '', above = [] }, other: { root: other = '' }, receipts }) {
    const moves: Move[] = [];
    if (marksOf(own) !== marksOf(other)) moves.push(marksMove(marksOf(other)));
    if (Math.abs(own.length - other.length) > 8) {
      const closer = (root: string) => Math.abs(root.length - other.length) < Math.abs(own.length - other.length);
      moves.push(pathMove(`a path of ${other.length} characters`, { length: Math.min(other.length, 900) }, closer));
    }
    const name = withoutMarks(lastName(other));
    if (name !== withoutMarks(lastName(own)) && FOLDER_NAME.test(name)) {
      moves.push(pathMove(`a folder named ${name}`, { name }, (root) => lastName(root) === name));
    }
    const label = `no ${above.join(', ') || 'files'} in the folders above`;
    return [
      ...moves,
      { ...pathMove(label, { parents: false }, () => true), drags: configMoveKeys(receipts[0]), approximate: true },
    ];
  },
  shakes: ({ root = '' }) => [
    ...[' ', 'é', ''].filter((marks) => marks !== marksOf(root)).map(marksMove),
    pathMove(`a path of ${LONG_PATH} characters`, { length: LONG_PATH }, (path) => path.length >= LONG_PATH - 2),
    pathMove('no files in the folders above', { parents: false }, () => true),
  ],
});

export function marksOf(path: string): string {
  return MARKS.map(({ mark, pattern }) => (pattern.test(path) ? mark : '')).join('');
}

export function withoutMarks(name: string): string {
  return MARKS.reduce((text, { pattern }) => text.replace(new RegExp(pattern, 'g'), '_'), name);
}

export function lastName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? '';
}

function coreTraits(path: string): string {
  return MARKS.flatMap(({ name, pattern, core }) => (core && pattern.test(path) ? name : [])).join(' and ');
}

function marksMove(marks: string): Move {
  const names = MARKS.flatMap(({ mark, name }) => (marks.includes(mark) ? name : []));
  const label = marks ? `${names.join(' and ')} in the path` : 'a plain path';
  // Under an ASCII or 8-bit locale the probe spells é another way, so only its kind is compared.
  return pathMove(label, { marks }, (root) => marksOf(root) === marks);
}

function pathMove(label: string, copy: Conditions['copy'], took: (root: string) => boolean): Move {
  return { field: 'cwd', label, conditions: { copy }, took: ({ cwd }: Receipt) => took(cwd?.root ?? '') };
}
