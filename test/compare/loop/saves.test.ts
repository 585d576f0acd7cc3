import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { watchSaves } from '../../../src/compare/index.ts';
import { readTree } from '../../../src/project/index.ts';
import { type Files, makeFolder, writeFiles } from '../../support/folder.ts';

/** What is written during a run. With `hangs`, the run lasts until it is stopped. */
type Run = { writes?: Files; hangs?: true; thenSaves?: Files };

/** What a watch does and says over these runs. Each is told by what shop.py held at its start. */
async function watched(...runs: Run[]): Promise<string[]> {
  const root = makeFolder({ 'shop.py': '', 'rates.json': '' });
  const end = new AbortController();
  const story: string[] = [];
  await watchSaves({
    root,
    signal: end.signal,
    notice: (text) => story.push(text.trim()),
    read: async () => ({
      settings: '',
      tree: await readTree({ root, subfolder: '', git: false }, { include: [], exclude: [], omit: [] }),
    }),
    start: ({ tree }, _changed, stop) => {
      const { writes = {}, hangs, thenSaves } = runs.shift() ?? {};
      story.push(`run on ${tree.entries.find(({ path }) => path === 'shop.py')?.size} bytes`);
      writeFiles(root, writes);
      return {
        done: hangs ? new Promise((done) => stop.addEventListener('abort', done)) : setImmediate(),
        discard: () => {},
        show: async (changed) => {
          story.push(['result', ...changed].join(' despite '));
          if (thenSaves) writeFiles(root, thenSaves);
          else end.abort();
          return false;
        },
      };
    },
    isOwnOutput: (path) => path === 'tee.txt',
  });
  return story;
}

const again = (path: string) => `${path} changed during the run, so it starts again.`;

test('a save stops a run, and one in its last moment has it repeated', async () => {
  expect(await watched({ writes: { 'shop.py': '#' }, hangs: true }, { writes: { 'shop.py': '##' } })).toEqual([
    'run on 0 bytes',
    again('shop.py'),
    'run on 1 bytes',
    again('shop.py'),
    'run on 2 bytes',
    'result',
  ]);
});

test("the same bytes, an editor's litter and the watch's own output are no change", async () => {
  const writes = { 'shop.py': '', '.shop.py.swp': '1', 'pytest-cache-files-x/README.md': '', 'tee.txt': '1' };
  expect(await watched({ writes })).toEqual(['run on 0 bytes', 'result']);
});

test('data that changes in every run has one repeated, and is then named with each result', async () => {
  const writing = (text: string) => ({ writes: { 'rates.json': text } });
  expect(await watched(writing('1'), { ...writing('2'), thenSaves: { 'shop.py': '#' } }, writing('3'))).toEqual([
    'run on 0 bytes',
    again('rates.json'),
    'run on 0 bytes',
    'result despite rates.json',
    'Changed: shop.py',
    'run on 1 bytes',
    'result despite rates.json',
  ]);
});
