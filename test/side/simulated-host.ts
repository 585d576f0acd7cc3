import { PassThrough, Writable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { Agent } from '../../src/side/agent.ts';
import { syncSeconds } from '../../src/side/deadlines.ts';
import { frame, KIND } from '../../src/side/frames.ts';

/** The near end of an agent whose far end the test plays. It takes in `bytesASecond`. */
export function simulatedHost(bytesASecond = Infinity) {
  const input = new Writable({
    write: (chunk, _, done) =>
      void (chunk.length < 1000 ? done() : setTimeout(done, (chunk.length / bytesASecond) * 1000)),
  });
  const output = new PassThrough();
  let exit = (_stderr: string) => {};
  const closed = new Promise<string>((resolve) => {
    exit = resolve;
  });
  const limits = { patience: 30, sync: syncSeconds({}) };
  const agent = new Agent('box', { input, output, closed, close: async () => {} }, limits);
  onTestFinished(() => agent.close());
  output.write('\0twinrun-agent-1\0');
  const send = (bytes: Buffer) => void output.write(bytes);
  const tell = (message: object) => send(frame(KIND.json, Buffer.from(JSON.stringify(message))));
  return { agent, send, tell, exit };
}
