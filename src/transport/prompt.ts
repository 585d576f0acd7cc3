import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { ReadStream, WriteStream } from 'node:tty';
import { interrupted, orNothing } from '../error.ts';
import { printable } from '../text/printable.ts';

const LONGEST_QUESTION = 2000;

/** One line from the terminal, or nothing after Ctrl-D. Call it only while the terminal is lent. */
export async function prompt(
  question: string,
  { echo, signal }: { echo: boolean; signal: AbortSignal },
): Promise<string | undefined> {
  signal.throwIfAborted();
  const terminal = orNothing(openTerminal);
  if (!terminal) return undefined;
  const { input, output } = terminal;
  const text = printable(question).slice(0, LONGEST_QUESTION);
  const lastLine = text.slice(text.lastIndexOf('\n') + 1);
  // Echo is off from here on, before the question shows, so a quick typist's secret stays hidden.
  const lines = createInterface({
    input,
    output: echo ? output : new Writable({ write: (_chunk, _encoding, done) => done() }),
    terminal: true,
    historySize: 0,
    prompt: lastLine,
    signal,
  });
  output.write(echo ? text.slice(0, text.length - lastLine.length) : text);
  lines.prompt();
  let answer: string | undefined;
  try {
    answer = await new Promise<string | undefined>((resolve, reject) => {
      lines.once('line', resolve).once('close', () => resolve(undefined));
      lines.on('error', () => resolve(undefined));
      lines.once('SIGINT', () => {
        // Raw mode makes Ctrl-C a mere key, and the other sides must stop too.
        lines.pause();
        input.setRawMode(false);
        process.kill(process.pid, 'SIGINT');
        reject(interrupted());
      });
    });
  } finally {
    lines.close();
    if (!echo || answer === undefined) output.write('\n');
    input.destroy();
    output.destroy();
  }
  signal.throwIfAborted();
  return answer;
}

/** The terminal itself, since stdin and stdout may be pipes. */
function openTerminal(): { input: ReadStream; output: WriteStream } {
  return {
    input: new ReadStream(openSync('/dev/tty', 'r')).on('error', () => {}),
    output: new WriteStream(openSync('/dev/tty', 'w')).on('error', () => {}),
  };
}
