import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Route } from '../../src/transport/index.ts';
import { makeFolder } from '../support/folder.ts';
import { failure, OK, open, run } from '../support/link.ts';
import { has, listProcesses } from '../support/ssh-servers.ts';

const exec = (...argv: string[]): Route => ({ kind: 'exec', argv });
const isAlive = (pid: number) => listProcesses().has(pid);

test('close ends a script that ignores both its stdin and SIGTERM, and its children', async () => {
  const folder = makeFolder({ child: '#!/bin/sh\necho $PPID $$\nexec sleep 600\n' });
  const link = await open({ kind: 'process' }, `trap "" TERM; ${folder}/child; :`);
  const pids = String(await once(link.output, 'data'))
    .split(' ')
    .map(Number);
  expect(pids.map(isAlive)).toEqual([true, true]);
  await link.close(10);
  await expect.poll(() => pids.map(isAlive)).toEqual([false, false]);
});

test.runIf(has('setsid'))('the link ends with its script, though a daemon holds the pipes', async () => {
  const folder = makeFolder({ daemon: '#!/bin/sh\necho $$ > pid\nexec sleep 600\n' });
  const file = join(folder, 'pid');
  const link = await open({ kind: 'process' }, `cd ${folder}; setsid ./daemon & until [ -s pid ]; do :; done; echo ok`);
  expect(await text(link.output)).toBe('ok\n');
  const pid = Number.parseInt(readFileSync(file, 'utf8'), 10);
  onTestFinished(() => void process.kill(pid));
  expect(isAlive(pid)).toBe(true);
});

test('an exec command may join its arguments for a shell, and print first', async () => {
  expect(await run(exec('sh', '-c', 'printf welcome; exec sh -c "$*"', 'joiner', 'env', 'A=1'))).toEqual(OK);
});

test('what the script leaves unread is not run as commands', async () => {
  const link = await open(exec('env'), 'echo ok');
  link.input.end('echo injected\n');
  expect(await text(link.output)).toBe('ok\n');
});

test.each([
  [exec('twinrun-no-such-program'), 'exec-failed', /"twinrun-no-such-program" for host "box" was not found/],
  [exec('/'), 'exec-failed', /could not be started \(EACCES\)/],
  [exec('sh', '-c', 'printf "\\033[2Jno such image\\n" >&2; exit 125'), 'exec-failed', /code 125 .*: no such image$/],
  [exec('sh', '-c', 'exec sh </dev/null'), 'exec-failed', /exited with code 0 before a shell answered\.$/],
  [exec('sh', '-c', 'yes'), 'connection-failed', /printed more than/],
  [
    exec(process.env.TWINRUN_TEST_PYTHON ?? 'python3', '-c', 'import pty; pty.spawn("sh")'),
    'exec-has-terminal',
    /puts a terminal in between/,
  ],
])('%j is a clear error', async (route, code, message) => {
  expect(await failure(route)).toMatchObject({ code, message: expect.stringMatching(message) });
});

test('a command that only echoes is not taken for a shell', async () => {
  vi.stubEnv('TWINRUN_CONNECT_TIMEOUT', '0.3');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await failure(exec('sh', '-c', 'cat'))).toMatchObject({ code: 'connection-timeout', verdict: 'incomplete' });
  vi.stubEnv('TWINRUN_CONNECT_TIMEOUT', 'soon');
  expect(await failure(exec('env'))).toMatchObject({ code: 'bad-connect-timeout', verdict: 'error' });
});

test('an interrupt ends a command that is still starting, and spares a link that is made', async () => {
  const file = join(makeFolder({ pid: '' }), 'pid');
  const controller = new AbortController();
  const made = await open(exec('env'), 'cat', { signal: controller.signal });
  const failing = failure(exec('sh', '-c', `echo $$ > ${file}; exec sleep 600`), { signal: controller.signal });
  await expect.poll(() => readFileSync(file, 'utf8'), { timeout: 30_000 }).toMatch(/\n/);
  controller.abort();
  expect(await failing).toMatchObject({ verdict: 'interrupted' });
  expect(isAlive(Number(readFileSync(file, 'utf8')))).toBe(false);
  made.input.end('still here');
  expect(await text(made.output)).toBe('still here');
});
