import { EventEmitter, once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { watchSaves } from '../../../src/compare/index.ts';
import { readTree } from '../../../src/project/index.ts';
import { type Files, makeFolder, writeFiles } from '../../support/folder.ts';

/** What is written during a run. With `onceSeen`, it lasts until the watch has said so, and then writes those. */
type Run = { writes?: Files; onceSeen?: Files; thenSaves?: Files };

/** What a watch does and says over these runs. Each is told by what shop.py held at its start. */
function watched(...runs: Run[]): Promise<string[]> {
  return watchedWith(undefined, runs);
}

/** `file` is that of the settings. */
async function watchedWith(file: string | undefined, runs: Run[]): Promise<string[]> {
  const root = makeFolder({ 'shop.py': '', 'rates.json': '', 'data/site-packages/METADATA': '' });
  const notices = new EventEmitter();
  const end = new AbortController();
  const story: string[] = [];
  let awaitsNotice = false;
  await watchSaves({
    root,
    signal: end.signal,
    notice: (text) => {
      // Whether a run that ends at once is still there when its write is seen depends on the machine's load.
      if (awaitsNotice || !text.includes('Saw a change')) notices.emit('said', story.push(text.trim()));
    },
    read: async () => ({
      settings: '',
      file,
      tree: await readTree({ root, subfolder: '', git: false }, { include: [], exclude: [], omit: [] }),
    }),
    start: ({ tree }) => {
      const { writes = {}, onceSeen, thenSaves } = runs.shift() ?? {};
      awaitsNotice = !!onceSeen;
      story.push(`run on ${tree.entries.find(({ path }) => path === 'shop.py')?.size} bytes`);
      writeFiles(root, writes);
      return {
        done: onceSeen ? once(notices, 'said').then(() => writeFiles(root, onceSeen)) : setImmediate(),
        windDown: () => {},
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

const waits = (path: string) =>
  `Saw a change to ${path}. It waits for ${path.endsWith('.py') ? 'the test that is running' : 'this run to finish'}.`;

test('a save waits for the run, and neither a second one nor that of another file is lost', async () => {
  const runs = [
    { writes: { 'shop.py': '#' }, onceSeen: {} },
    { writes: { 'shop.py': '##' } },
    { writes: { 'rates.json': '1' } },
  ];
  expect(await watched(...runs)).toEqual([
    'run on 0 bytes',
    waits('shop.py'),
    again('shop.py'),
    'run on 1 bytes',
    again('shop.py'),
    'run on 2 bytes',
    again('rates.json'),
    'run on 2 bytes',
    'result',
  ]);
});

test.each([
  ['rates.json', []],
  ['shop.py', [again('shop.py'), 'run on 0 bytes']],
])('a test gets to put %s back, and only a module has the run repeated for that', async (path, repeat) => {
  const story = await watched({ writes: { [path]: '#' }, onceSeen: { [path]: '' } });
  expect(story).toEqual(['run on 0 bytes', waits(path), ...repeat, 'result']);
});

test('a new module, which a test may have made, ends no run early', async () => {
  const story = await watched({ writes: { 'made.py': '' }, onceSeen: {} });
  expect(story).toEqual([
    'run on 0 bytes',
    'Saw a change to made.py. It waits for this run to finish.',
    again('made.py'),
    'run on 0 bytes',
    'result',
  ]);
});

test.each([
  ['toml', 'result despite 1.toml'],
  ['py', 'result despite 5.py'],
])('tests that write a new .%s file in every run get a result', async (ending, result) => {
  const runs = Array.from({ length: 9 }, (_, run) => ({ writes: { [`${run}.${ending}`]: '' } }));
  expect((await watched(...runs)).at(-1)).toBe(result);
});

test('data in a folder that is named like an environment can be saved', async () => {
  const path = 'data/site-packages/METADATA';
  expect(await watched({ writes: { [path]: '1' } })).toContain(again(path));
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

test('a watch that the system refuses is told once, and a save is still noticed', async () => {
  // Any refusal will do, and the limit on watches is the whole machine's.
  const loop = join(makeFolder(), 'loop');
  symlinkSync(loop, loop);
  expect(await watchedWith(join(loop, 'hosts.json'), [{ thenSaves: { 'shop.py': '#' } }, {}])).toEqual([
    'The system will not watch every folder (ELOOP), so a save is noticed a little later.',
    'run on 0 bytes',
    'result',
    'Changed: shop.py',
    'run on 1 bytes',
    'result',
  ]);
});
