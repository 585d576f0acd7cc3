import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { TwinrunError } from '../../src/error.ts';
import { syncSeconds } from '../../src/side/deadlines.ts';
import { frame, KIND } from '../../src/side/frames.ts';
import type { RunRequest } from '../../src/side/protocol.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';
import { simulatedHost } from './simulated-host.ts';

const BATCH = Buffer.alloc(256 * 1024);

/** On a simulated clock, a host that keeps up its heartbeat and takes in `bytesASecond`. */
function slowHost(bytesASecond: number) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const host = simulatedHost(bytesASecond);
  setInterval(() => host.send(frame(KIND.beat)), 10_000);
  return host;
}

async function endOf(work: Promise<unknown>, seconds: number): Promise<string> {
  let end = 'still waiting';
  work.then(
    () => (end = 'done'),
    (error: TwinrunError) => (end = error.code),
  );
  await vi.advanceTimersByTimeAsync(seconds * 1000);
  return end;
}

test.each([
  [20_000, 'done'],
  [1000, 'sync-timeout'],
])('a 30 MB upload at %i bytes a second ends as %s', async (bytesASecond, expected) => {
  const { agent, tell } = slowHost(bytesASecond);
  function* batches() {
    for (let batch = 0; batch < 120; batch += 1) yield BATCH;
    tell({ reply: {} });
  }
  const upload = agent.upload(batches(), 120 * BATCH.length, agent.request('receive', { digest: '' }));
  expect(await endOf(upload, 2000)).toBe(expected);
});

test('the wait for another twinrun is not held against a host, but it can claim that only once', async () => {
  const { agent, tell } = slowHost(1e6);
  const opened = agent.request('open', { dir: null, origins: [] }, { onWaiting() {} });
  setInterval(() => tell({ waiting: true }), 60_000);
  expect([await endOf(opened, 890), await endOf(opened, 20)]).toEqual(['still waiting', 'sync-timeout']);
});

test('a host that never takes in the plugins is given up', async () => {
  const sent = slowHost(1e6).agent.request('plugins', { packed: '' });
  expect(await endOf(sent, 310)).toBe('sync-timeout');
});

test('a host that does not end a run at its timeout, or when told to, is given up', async () => {
  const timed = slowHost(1e6).agent.request('run', { timeout: 10 } as RunRequest);
  expect([await endOf(timed, 45), await endOf(timed, 2)]).toEqual(['still waiting', 'host-stuck']);

  const { agent } = slowHost(1e6);
  const stopped = agent.request('run', { timeout: null } as RunRequest);
  expect(await endOf(stopped, 400)).toBe('still waiting');
  agent.stopRun();
  expect(await endOf(stopped, 37)).toBe('host-stuck');
});

test.each(['soon', '0', '-1'])('a limit of "%s" is refused', (given) => {
  expect(() => syncSeconds({ TWINRUN_SYNC_TIMEOUT: given })).toThrow('not a positive number');
});

test('a host that never finishes the sync ends the command, which says how to allow more time', async () => {
  const scene = new Scene(PASSING);
  const exec = [PYTHON, join(import.meta.dirname, 'fake_agent.py'), 'trickles'];
  scene.configure({ hosts: { slow: { exec, python: PYTHON } } });

  const { exitCode, error } = await scene.json(['run', '-H', 'slow'], { env: { TWINRUN_SYNC_TIMEOUT: '0.5' } });

  expect([exitCode, error?.code]).toEqual([5, 'sync-timeout']);
  expect(error?.hint).toContain('export TWINRUN_SYNC_TIMEOUT=2');
});
