import { expect, test } from 'vitest';
import type { Context } from '../../../src/commands/context.ts';
import { readWaivers, waiverOptions } from '../../../src/commands/waivers.ts';
import { makeFolder, writeFiles } from '../../support/folder.ts';
import { onTerminal } from '../../transport/terminal.ts';
import { receiptOf } from '../gate/receipts.ts';
import { changed, SETTINGS } from '../scenes.ts';

const read = (accept: string[], reason: string[] = [], cwd = '/nowhere') =>
  readWaivers({ options: { accept, reason }, progress: {}, cwd } as Context);

test('one reason is for every waiver, and several go in order', async () => {
  const words = ['theater:t.py::a[x:y]', 'tests::b'];
  expect(await read(words, ['meant'])).toEqual([
    { kind: 'theater', name: 't.py::a[x:y]', reason: 'meant' },
    { name: 'tests::b', reason: 'meant' },
  ]);
  expect(waiverOptions(await read(words, ['one', 'two']))).toEqual({ accept: words, reason: ['one', 'two'] });
});

test('a reason is kept on one line', async () => {
  expect(await read(['t.py'], ['one\r\n\t`two` <b>\n'])).toEqual([{ name: 't.py', reason: 'one `two` <b>' }]);
});

test('a path needs no reason, even one with a colon', async () => {
  const folder = makeFolder();
  writeFiles(folder, { 'data:old/t.py': '' });
  expect(await read(['data:old/t.py::a'], [], folder)).toEqual([{ name: 'data:old/t.py::a' }]);
});

test.for<[string[], string[], string]>([
  [['theater:t.py'], [], 'needs a reason'],
  [['theater:t.py'], [' '], 'needs a reason'],
  [['theater:t.py'], ['WHY'], 'needs a reason'],
  [['theater:t.py'], ['why\n'], 'needs a reason'],
  [['theater:t.py'], ['\x1b[0m'], 'needs a reason'],
  [['theater:'], ['meant'], 'names nothing'],
  [['theatre:t.py'], ['meant'], 'Did you mean theater?'],
  [[], ['meant'], 'only applies to --accept'],
  [['a', 'b', 'c'], ['one', 'two'], 'given 2 times, for 3'],
])('--accept %j with --reason %j is refused', async ([accept, reason, message]) => {
  await expect(read(accept, reason)).rejects.toThrow(message);
});

test('the command that a blocked check prints asks for a reason, which verify then shows', async () => {
  const fee = 'def fee():\n    return 5\n';
  const scene = changed(
    { ...SETTINGS, 'shop.py': fee, 'test_fee.py': 'import shop\ndef test_fee(): assert shop.fee() == 5\n' },
    {
      'shop.py': `import rates\n${fee}`,
      'rates.py': "open('rates.csv').close()\n",
      'rates.csv': '',
      'scratch.csv': '',
      "the shop's.py": 'def vat():\n    return 4\n',
    },
  );
  const { exitCode, check, comparisons } = await scene.json(['check', '--accept', 'theater:.', '--reason', 'In case']);
  expect([exitCode, check?.untracked]).toEqual([1, ['rates.py', "the shop's.py", 'rates.csv']]);
  expect(check?.notes).toContainEqual(expect.stringContaining('--accept theater:. cleared nothing.'));
  expect(JSON.stringify(comparisons[0]?.decisions)).not.toMatch(/HASHSEED|freeze/);

  const terminal = onTerminal(['/bin/sh', '-c', `${check?.waive}`], { cwd: scene.root, env: scene.env });
  await terminal.answer("Why waive unnoticed:the shop's.py::vat?", 'Tested in staging\n');
  await terminal.ended;
  expect(terminal.screen()).not.toMatch(/HASHSEED|freeze|Decision/);
  expect(receiptOf(scene).check).toMatchObject({
    exit_code: 0,
    concerns: [{ kind: 'unnoticed', accepted: true, reason: 'Tested in staging' }],
  });
  const { code, out } = await scene.twinrun(['verify', '--require-check'], { env: { COLUMNS: '200' } });
  expect([code, out]).toEqual([
    0,
    expect.stringMatching(
      /Accepted +the shop's\.py:1\n.*cleared nothing.*In case.*::vat cleared 1 .*Tested in staging/s,
    ),
  ]);
});
