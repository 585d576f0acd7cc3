import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LIMITS } from '../../src/limits.ts';
import { Recording } from '../../src/side/recording.ts';
import { Secrets } from '../../src/text/secrets.ts';
import { makeFolder } from '../support/folder.ts';
import { PRIVATE_KEY } from '../text/tokens.ts';

const SECRET = 'walrus quince marble';
const TOLD = { kind: 'secret', name: 'API_TOKEN', value: SECRET };
const ENDING = { ended: 'exited', exitCode: 0, leftovers: 0 } as const;

function lowerLimits(lower: Partial<Record<keyof typeof LIMITS, number>>): void {
  const usual = { ...LIMITS };
  onTestFinished(() => void Object.assign(LIMITS, usual));
  Object.assign(LIMITS, lower);
}

function tell(recording: Recording, ...events: object[]): void {
  for (const event of events) recording.onEvents(Buffer.from(`${JSON.stringify(event)}\n`));
}

function recordingWithSecret(log?: string): Recording {
  const secrets = new Secrets();
  secrets.add([SECRET]);
  return new Recording(secrets, { log }, async () => {});
}

test('the end of a long output shows no part of a secret that its start cuts through', async () => {
  const line = `${SECRET}\n`;
  for (let shift = 0; shift < line.length; shift += 1) {
    const recording = recordingWithSecret();
    recording.onOutput(Buffer.from(line.repeat(1000) + '='.repeat(shift)));

    expect((await recording.finish(ENDING)).tail).toMatch(/^(?:\*\*\*\n)+=*$/);
  }
});

test('a secret is masked in what a test changed, and in the id of that test', async () => {
  const recording = recordingWithSecret();
  const changes = [{ field: 'env:PYTHONPATH', to: `/opt/${SECRET}/lib`, by: `test_a.py::test_a[${SECRET}]` }];
  const event = { kind: 'end', session: '1', status: 0, changes, imported: [], foreign: [] };
  tell(recording, event);

  expect((await recording.finish(ENDING)).changes).toEqual([
    { field: 'env:PYTHONPATH', to: '/opt/***/lib', by: 'test_a.py::test_a[***]' },
  ]);
});

test('what a wrapper prints is shown once pytest has told its secrets, however long that takes', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let shown = '';
  const onOutput = (text: string) => {
    shown += text;
  };
  const recording = new Recording(new Secrets(), { onOutput }, async () => {});
  recording.onOutput(Buffer.from(`logging in with ${SECRET}\n`));
  vi.runAllTimers();
  tell(recording, TOLD, { kind: 'receipt', session: '1', receipt: {} });

  expect(shown).toMatch(/^\[twinrun: .* waits for pytest to start.*\]\nlogging in with \*\*\*\n$/);
});

test('of a wrapper that prints megabytes first, the end is shown masked, and the log has it all', async () => {
  const shown: string[] = [];
  const log = join(makeFolder(), 'local.log');
  const recording = new Recording(new Secrets(), { log, onOutput: (text) => void shown.push(text) }, async () => {});
  const key = PRIVATE_KEY.replace(/^/gm, '    ');
  // The last megabyte begins inside the key.
  const filler = '.'.repeat((1 << 20) - key.length + 20);
  const pieces = [`in with ${SECRET}\n${filler}\n`, `${key}\n${filler}\n`, `out with ${SECRET}\n`];
  for (const piece of pieces) recording.onOutput(Buffer.from(piece));
  expect(shown).toEqual([]);

  tell(recording, TOLD, { kind: 'receipt', session: '1', receipt: {} });
  await recording.finish(ENDING);

  expect(shown.join('').replace(filler, '...')).toMatch(/^\[twinrun: .* in the log\]\n\.{3}\nout with \*{3}\n$/);
  expect(readFileSync(log, 'utf8').replaceAll(filler, '...')).toContain(
    'in with ***\n...\n    ***\n...\nout with ***\n',
  );
});

test('the end of a long output shows no line of a key that its start cuts through', async () => {
  const recording = recordingWithSecret();
  const filler = '.'.repeat(8192 - PRIVATE_KEY.length + 40);
  recording.onOutput(Buffer.from(`${PRIVATE_KEY.replace(/^/gm, '# ')}\n${filler}`));

  expect((await recording.finish(ENDING)).tail).toBe(filler);
});

test('after very many keys of a wrapper, its next one is still masked, and so is one that pytest tells', async () => {
  const secrets = new Secrets();
  const recording = new Recording(secrets, {}, async () => {});
  // Masking is slow to learn a value, and learns none that is one character over and over.
  for (let length = 1; length < 1000; length += 1) recording.onOutput(Buffer.from(`CACHE_KEY=${'0'.repeat(length)}\n`));
  recording.onOutput(Buffer.from(`API_TOKEN='${'open-sesame'.repeat(50)}'\n`));
  const value = SECRET.repeat(30);
  tell(recording, { ...TOLD, value });

  expect(secrets.mask(value)).toBe('***');
  expect((await recording.finish(ENDING)).tail).toMatch(/\nAPI_TOKEN=\*{3}\n$/);
});

test('a wrapper that never starts pytest is shown without the secrets that it assigns', async () => {
  const shown: string[] = [];
  const recording = new Recording(new Secrets(), { onOutput: (text) => void shown.push(text) }, async () => {});
  for (const piece of ['+ API_TOKEN=open-se', 'same JOBS=twelve\n', 'logging in with open-sesame\n'])
    recording.onOutput(Buffer.from(piece));
  expect(shown).toEqual([]);

  await recording.finish(ENDING);

  expect(shown.join('')).toBe('+ API_TOKEN=***\nlogging in with ***\n');
});

test('an event that never ends is refused before it fills the memory', () => {
  const { onEvents } = recordingWithSecret();
  const megabyte = Buffer.alloc(1 << 20, 'x');
  for (let sent = 0; sent < 16; sent += 1) onEvents(megabyte);

  expect(() => onEvents(megabyte)).toThrow('a report on a test of over 16 MB');
});

test('a log keeps the start and the end of a flood, within its limit', async () => {
  lowerLimits({ logBytes: 3 << 20 });
  const log = join(makeFolder(), 'box.log');
  const recording = recordingWithSecret(log);
  for (let piece = 0; piece < 64; piece += 1) recording.onOutput(Buffer.alloc(1 << 16, `piece ${piece + 100000000}\n`));

  await recording.finish(ENDING);

  const lines = readFileSync(log, 'utf8').trimEnd().split('\n');
  expect(lines.join('\n').length).toBeLessThanOrEqual(3 << 20);
  expect([lines[0], ...lines.filter((line) => line.startsWith('[')), lines.at(-1)]).toEqual([
    'piece 100000000',
    `[twinrun: ${2 << 20} bytes of output were left out here]`,
    'piece 100000063',
  ]);
});

test('a run with more tests than the limit is refused', () => {
  lowerLimits({ tests: 3 });
  const { onEvents } = recordingWithSecret();
  const list = (...ids: string[]) => {
    const event = { kind: 'items', session: '1', selected: true, tests: ids.map((id) => [id, 0]) };
    onEvents(Buffer.from(`${JSON.stringify(event)}\n`));
  };

  list('a', 'b', 'c');

  expect(() => list('d')).toThrow('more than 3 tests');
});
