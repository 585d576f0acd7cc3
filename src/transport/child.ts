import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { orNothing } from '../error.ts';
import { waitAtMost } from './attempt.ts';
import type { Link } from './link.ts';
import { joinStreams } from './streams.ts';

export interface ChildLink extends Link {
  /** Null while it runs, and after a signal. */
  exitCode(): number | null;
}

interface ChildOptions {
  env?: NodeJS.ProcessEnv;
  /** Stay in twinrun's session, and so keep its terminal. Otherwise Ctrl-C cannot reach the child. */
  keepTerminal?: boolean;
}

const TERMINATE_MS = 1000;
const LAST_OUTPUT_MS = 200;
/** More than a pipe can hold when its writer exits. */
const LAST_OUTPUT_BYTES = 4 * 1024 * 1024;

/** A link to a program's stdin and stdout. Rejects with the system's error if the program cannot start. */
export async function startChild(program: string, args: string[], options: ChildOptions = {}): Promise<ChildLink> {
  // When twinrun dies the child sees its stdin end, and tidies up by itself.
  const child = spawn(program, args, { env: options.env, detached: !options.keepTerminal });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];
  child.on('error', () => {});
  const streams = joinStreams(child);
  // It fails when nothing is left in the process group.
  const signal = (name: NodeJS.Signals) =>
    orNothing(() => (options.keepTerminal ? child.kill(name) : process.kill(-pid, name)));
  const exited = once(child, 'exit').catch(() => {});
  let running = true;
  const closed = exited.then(async () => {
    running = false;
    // Whatever it left in its process group goes with it.
    signal('SIGKILL');
    await readLastOutput(child, streams.output);
    streams.finish();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    return streams.stderr();
  });
  return {
    input: streams.input,
    output: streams.output,
    closed,
    exitCode: () => child.exitCode,
    async close(graceMs) {
      streams.input.end();
      await waitAtMost(graceMs, exited);
      if (running) signal('SIGTERM');
      await waitAtMost(TERMINATE_MS, exited);
      if (running) signal('SIGKILL');
      await closed;
    },
  };
}

/** A daemon that the child started may hold its pipes open, so their end is not waited for long. */
async function readLastOutput(child: { stdout: Readable; stderr: Readable }, output: NodeJS.WritableStream) {
  let room = LAST_OUTPUT_BYTES;
  child.stdout.unpipe(output);
  child.stdout.on('data', (chunk: Buffer) => {
    if (room > 0 && output.writable) output.write(chunk);
    room -= chunk.length;
  });
  child.stdout.resume();
  await waitAtMost(LAST_OUTPUT_MS, Promise.allSettled([finished(child.stdout), finished(child.stderr)]));
  // After a stall the timer fires before the pipes are polled.
  await setImmediate();
  child.stdout.removeAllListeners('data');
}
