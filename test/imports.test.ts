import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';

const SOURCE = resolve(import.meta.dirname, '../src');

/** Each folder's row in the table of docs/architecture.md. */
function layers(): Map<string, number> {
  const table =
    /\| In `src\/`[\s\S]*?\n\n/.exec(readFileSync(join(SOURCE, '../docs/architecture.md'), 'utf8'))?.[0] ?? '';
  const rows = table.split('\n').slice(2);
  return new Map(
    rows.flatMap((row, index) => [...(row.split('|')[1] ?? '').matchAll(/`(\w+)`/g)].map(([, name]) => [name, index])),
  );
}

test('a folder imports only from those below it, and only through their index', () => {
  const rank = layers();
  const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' }).filter((file) => /\/.*\.ts$/.test(file));
  const faults = files.flatMap((file) =>
    [...readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+\.ts)'/g)].flatMap(([, path]) => {
      const target = relative(SOURCE, join(SOURCE, dirname(file), path));
      const [from, to] = [file, target].map((each) => each.split('/')[0]);
      if (from === to || !target.includes('/')) return [];
      const below = (rank.get(to) ?? -1) > (rank.get(from) ?? Number.POSITIVE_INFINITY);
      return below && (to === 'text' || target === `${to}/index.ts`) ? [] : `${file} imports ${target}`;
    }),
  );
  expect(files.length).toBeGreaterThan(100);
  expect(faults).toEqual([]);
});
