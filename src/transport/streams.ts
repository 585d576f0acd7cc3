import { PassThrough, type Readable, type Writable } from 'node:stream';
import { makeTail } from './far-text.ts';

/** The streams of a link, joined to a process or a channel in such a way that no error passes from one to the other. */
export function joinStreams(far: { stdin: Writable; stdout: Readable; stderr: Readable }) {
  const input = new PassThrough();
  const output = new PassThrough();
  const stderr = makeTail();
  for (const stream of [input, output, far.stdin, far.stdout, far.stderr]) stream.on('error', () => {});
  far.stderr.on('data', stderr.add);
  far.stdout.pipe(output);
  input.pipe(far.stdin);
  // A writer that waits for `drain` must not hang on a far end that has gone.
  far.stdin.on('unpipe', () => process.nextTick(() => input.resume()));
  return {
    input,
    output,
    stderr: stderr.text,
    /** Ends `output` after what has already arrived, and discards further input. */
    finish(): void {
      input.unpipe(far.stdin);
      far.stdout.unpipe(output);
      if (output.writableEnded) return;
      while (far.stdout.readableLength > 0) {
        const chunk = far.stdout.read();
        if (chunk === null) break;
        output.write(chunk);
      }
      output.end();
    },
  };
}
