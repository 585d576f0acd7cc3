import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { TwinrunError } from '../../src/error.ts';
import { Agent } from '../../src/side/agent.ts';
import { syncSeconds } from '../../src/side/deadlines.ts';
import { frame, KIND } from '../../src/side/frames.ts';
import { PASSING, PYTHON, Scene } from '../support/scene.ts';

const BATCH = Buffer.alloc(256 * 1024);

/** On a simulated clock, a host that keeps up its heartbeat and takes in `bytesASecond`. */
function slowHost(bytesASecond: number) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const input = new Writable({
    write: (chunk, _, done) =>
      void (chunk.length < 1000 ? done() : setTimeout(done, (chunk.length / bytesASecond) * 1000)),
  });
  const output = new PassThrough();
  const link = { input, output, closed: new Promise<string>(() => {}), close: async () => {} };
  const agent = new Agent('box', link, { patience: 30, sync: syncSeconds({}) });
  output.write('\0twinrun-agent-1\0');
  setInterval(() => output.write(frame(KIND.beat)), 10_000);
  const tell = (message: object) => output.write(frame(KIND.json, Buffer.from(JSON.stringify(message))));
  return { agent, tell };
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
  const upload = async () => {
    const received = agent.request('receive', { digest: '' });
    for (let batch = 0; batch < 120; batch += 1) await agent.sendData(BATCH);
    tell({ reply: {} });
    await received;
  };
  expect(await endOf(upload(), 2000)).toBe(expected);
});

test('the wait for another twinrun is not held against a host, but it can claim that only once', async () => {
  const { agent, tell } = slowHost(1e6);
  const opened = agent.request('open', { dir: null, origins: [] }, { onWaiting() {} });
  setInterval(() => tell({ waiting: true }), 60_000);
  expect([await endOf(opened, 890), await endOf(opened, 20)]).toEqual(['still waiting', 'sync-timeout']);
});

test.each(['soon', '0', '-1'])('a limit of "%s" is refused', (given) => {
  expect(() => syncSeconds({ TWINRUN_SYNC_TIMEOUT: given })).toThrow('not a positive number');
});

test('a host that never finishes the sync ends the command, which says how to allow more time', async () => {
  const scene = new Scene(PASSING);
  const exec = [PYTHON, join(import.meta.dirname, 'fake_agent.py'), 'trickles'];
  scene.configure({ hosts: { slow: { exec, python: PYTHON } } });

  const { exitCode, error } = await scene.json(['run', '-H', 'slow'], { env: { TWINRUN_SYNC_TIMEOUT: '3' } });

  expect([exitCode, error?.code]).toEqual([5, 'sync-timeout']);
  expect(error?.hint).toContain('export TWINRUN_SYNC_TIMEOUT=12');
});
