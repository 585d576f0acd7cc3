import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { watchSaves } from '../../../src/compare/loop/index.ts';
import { readTree } from '../../../src/project/index.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';

/** Watches a folder until a round is shown. `onRun` may save, and then the run lasts until it is stopped. */
async function untilShown(hooks: {
  onRead?(save: Save): void;
  onRun?(save: Save, run: number): boolean;
  speaksIn?: number;
  /** Tells whether to go on. */
  onShow?(save: Save, guessed: string[]): boolean;
  onNotice?(save: Save, text: string): void;
}) {
  const root = makeFolder({ 'shop.py': '', 'rates.json': '' });
  const save: Save = (text, name = 'shop.py') => writeFiles(root, { [name]: text });
  const end = new AbortController();
  const seen = { runs: 0, notices: [] as string[] };
  await watchSaves({
    root,
    signal: end.signal,
    notice: (text) => {
      seen.notices.push(text);
      hooks.onNotice?.(save, text);
    },
    read: async () => {
      hooks.onRead?.(save);
      return {
        settings: '',
        tree: await readTree({ root, subfolder: '', git: false }, { include: [], exclude: [], omit: [] }),
      };
    },
    start: (_source, _changed, stop) => ({
      done: sleep(hooks.onRun?.(save, ++seen.runs) ? 60_000 : 200, true, { signal: stop }).catch(() => false),
      writes: () => ({ has: () => false, opened: () => false, incomplete: false }),
      hasSpoken: () => seen.runs === hooks.speaksIn,
      discard: () => {},
      show: async (guessed) => {
        if (!hooks.onShow?.(save, guessed)) end.abort();
        return false;
      },
    }),
    isOwnOutput: () => false,
    writtenOnHosts: async () => new Set(),
  });
  return seen;
}

type Save = (text: string, name?: string) => void;

test('saves that stop one run after another are told once, and again if a run had said how its first tests did', async () => {
  const onRun = (save: Save, run: number) => {
    if (run < 4) save(`# ${run}`);
    return run < 4;
  };
  expect(await untilShown({ onRun })).toEqual({
    runs: 4,
    notices: ['shop.py changed during the run, so it starts again.'],
  });
  expect((await untilShown({ onRun, speaksIn: 2 })).notices).toHaveLength(2);
});

test('a saved file that then changes in every run makes the watch wait, and a save of another gets an answer', async () => {
  const guesses: string[][] = [];
  const { runs, notices } = await untilShown({
    onRun: (save, run) => {
      if (run > 1) save(`${run}`, 'rates.json');
      return run > 1 && run < 12;
    },
    onShow: (save, guessed) => {
      save('mine', 'rates.json');
      return guesses.push(guessed) < 2;
    },
    onNotice: (save, text) => text.includes('so there is no result') && save('# other'),
  });
  expect([runs, notices.at(-1), guesses]).toEqual([12, '\nChanged: shop.py', [[], ['rates.json']]]);
});

test('the last step of a save, which comes as the source is being read, does not stop the run that is for it', async () => {
  let readsToLastStep = Number.POSITIVE_INFINITY;
  const onRun = (save: Save, run: number) => {
    if (run > 1) return false;
    save('# half');
    // One read finds that save, and the next is for the new run.
    readsToLastStep = 2;
    return true;
  };
  const onRead = (save: Save) => --readsToLastStep === 0 && save('# whole');
  expect((await untilShown({ onRun, onRead })).runs).toBe(2);
});
