import { expect, test } from 'vitest';
import { Recording } from '../../src/side/recording.ts';
import { Secrets } from '../../src/text/secrets.ts';

const SECRET = 'walrus quince marble';
const ENDING = { ended: 'exited', exitCode: 0, leftovers: 0 } as const;

function recordingWithSecret(): Recording {
  const secrets = new Secrets();
  secrets.add([SECRET]);
  return new Recording(secrets, {}, async () => {});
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
  recording.onEvents(Buffer.from(`${JSON.stringify(event)}\n`));

  expect((await recording.finish(ENDING)).changes).toEqual([
    { field: 'env:PYTHONPATH', to: '/opt/***/lib', by: 'test_a.py::test_a[***]' },
  ]);
});

test('an event that never ends is refused before it fills the memory', () => {
  const { onEvents } = recordingWithSecret();
  const megabyte = Buffer.alloc(1 << 20, 'x');
  for (let sent = 0; sent < 16; sent += 1) onEvents(megabyte);

  expect(() => onEvents(megabyte)).toThrow('a report on a test of over 16 MB');
});
