import { type SpawnOptionsWithoutStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { Route } from '../../src/transport/index.ts';

/** Like pty.spawn, which before Python 3.10 does not return when its child ends. */
const RELAY = `
import os, pty, select, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execv(sys.argv[1], sys.argv[1:])
try:
    while True:
        source = select.select([terminal, 0], [], [])[0][0]
        data = os.read(source, 4096)
        if not data:
            break
        os.write(terminal if source == 0 else 1, data)
except OSError:
    pass
`;

const BANNER = `import { createRequire as makeRequire } from 'node:module';
const require = makeRequire(import.meta.url), __dirname = '.';`;

/** Bundles terminal-client.ts, as the real program is bundled, and returns a way to run it on a pseudo-terminal. */
export function useTerminalClient() {
  const folder = mkdtempSync(join(tmpdir(), 'twinrun-test-'));
  const program = join(folder, 'client.mjs');
  afterAll(() => rmSync(folder, { recursive: true }));
  beforeAll(async () => {
    const entryPoints = [fileURLToPath(new URL('terminal-client.ts', import.meta.url))];
    const options = { bundle: true, external: ['*.node', 'cpu-features'], banner: { js: BANNER } };
    await build({ ...options, entryPoints, outfile: program, platform: 'node', format: 'esm' });
  });

  return (routes: Route[], { hold = false, terminal = true, inTurn = false } = {}) => {
    const { screen, answer, ended } = onTerminal([
      process.execPath,
      program,
      JSON.stringify({ routes, hold, terminal, inTurn }),
    ]);
    return {
      screen,
      answer,
      /** For each route, `linked` or an error's code. The client must end by itself, so nothing may be left open. */
      async results() {
        await ended;
        return [...screen().matchAll(/result: (.*)/g)].map((match) => match[1]);
      },
    };
  };
}

/** Starts a program on a pseudo-terminal. */
export function onTerminal(argv: string[], options: SpawnOptionsWithoutStdio = {}) {
  const python = process.env.TWINRUN_TEST_PYTHON ?? 'python3';
  const child = spawn(python, ['-c', RELAY, ...argv], { ...options, stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  let screen = '';
  let seen = 0;
  child.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  return {
    ended: once(child, 'close'),
    screen: () => screen,
    /** Waits for new output that holds `question`, wherever its lines break, then types. */
    async answer(question: string, keys: string) {
      const unwrapped = () => stripVTControlCharacters(screen).replace(/\r*\n/g, ' ');
      await expect.poll(() => unwrapped().slice(seen), { timeout: 60_000, interval: 10 }).toContain(question);
      seen = unwrapped().indexOf(question, seen) + question.length;
      child.stdin.write(keys);
    },
  };
}
