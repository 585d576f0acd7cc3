import { incomplete, messageOf, TwinrunError } from '../error.ts';
import { printable } from '../text/printable.ts';
import { lastLines } from '../text/words.ts';
import type { Link } from '../transport/index.ts';
import { FrameReader, frame, KIND } from './frames.ts';
import { NO_PYTHON } from './launch.ts';
import { messageSchema, type Operation, REPLIES, type Reply, type Requests } from './protocol.ts';
import { agentRefusal } from './refusals.ts';

const BEAT_MS = 500;
/** Long enough for the agent to interrupt pytest, and then to kill it. */
const STOP_GRACE_MS = 6000;

/** zod compiles a schema at its first use, which pays only for one that is used often. */
export const RARELY = { jitless: true };

export interface Listeners {
  onOutput?(bytes: Buffer): void;
  onEvents?(bytes: Buffer): void;
  onWaiting?(): void;
}

interface Pending extends Listeners {
  resolve(reply: unknown): void;
  reject(error: unknown): void;
  /** How many more beats its reply may take, once it is at the head of the queue. */
  beatsLeft: number;
}

/** The near end of one agent. Requests may be sent ahead; replies come in order. */
export class Agent {
  private readonly frames = new FrameReader();
  private readonly pending: Pending[] = [];
  private readonly timer: NodeJS.Timeout;
  private failure: TwinrunError | undefined;
  private missedBeats = 0;
  private closing: Promise<void> | undefined;
  private wake = () => {};

  constructor(
    private readonly name: string,
    private readonly link: Link,
    private readonly patience: number,
  ) {
    link.output.on('data', (chunk: Buffer) => this.receive(chunk));
    link.input.on('drain', () => this.wake());
    void link.closed.then((stderr) => setImmediate(() => this.fail(this.lost(stderr))));
    this.timer = setInterval(() => this.beat(), BEAT_MS);
  }

  request<Op extends Operation>(op: Op, body: Requests[Op], listeners: Listeners = {}): Promise<Reply<Op>> {
    // The agent enforces a run's timeout, but a host is not taken at its word. Making a copy or an environment is not timed.
    const { timeout, copy, environment } = body as Partial<Requests['run']>;
    const beatsLeft = timeout && !copy && !environment ? this.beatsToEnd(timeout) : Infinity;
    const reply = new Promise<Reply<Op>>((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      this.pending.push({
        ...listeners,
        beatsLeft,
        resolve: (raw) => resolve(REPLIES[op].parse(raw, RARELY) as Reply<Op>),
        reject,
      });
      this.link.input.write(frame(KIND.json, Buffer.from(JSON.stringify({ op, ...body }))));
    });
    // A request that was sent ahead may fail before anyone waits for it.
    reply.catch(() => {});
    return reply;
  }

  /** Resolves when the link can take more. */
  async sendData(bytes: Buffer): Promise<void> {
    if (this.failure) throw this.failure;
    if (this.link.input.write(frame(KIND.data, bytes))) return;
    await new Promise<void>((resolve) => {
      this.wake = resolve;
    });
  }

  /** Ends the run in progress; its reply still comes. */
  stopRun(): void {
    const run = this.pending.at(-1);
    if (!run) return;
    this.link.input.write(frame(KIND.stop));
    run.beatsLeft = Math.min(run.beatsLeft, this.beatsToEnd(0));
  }

  /** The agent stops all that it started once its input ends. Requests still open fail with `reason`. */
  close(reason?: TwinrunError): Promise<void> {
    this.fail(reason ?? incomplete('closed', `${this.name} was closed.`, 'Run it again.'));
    return this.closing ?? Promise.resolve();
  }

  /** Closes if `stop` fires before `work` has settled. */
  closeOn(stop: AbortSignal | undefined, work: Promise<unknown>): void {
    const close = () => void this.close();
    if (stop?.aborted) close();
    stop?.addEventListener('abort', close);
    const forget = () => stop?.removeEventListener('abort', close);
    work.then(forget, forget);
  }

  private receive(chunk: Buffer): void {
    if (this.failure) return;
    try {
      for (const [kind, payload] of this.frames.read(chunk)) {
        this.missedBeats = 0;
        if (kind === KIND.output) this.pending[0]?.onOutput?.(payload);
        else if (kind === KIND.events) this.pending[0]?.onEvents?.(payload);
        else if (kind === KIND.json) this.answer(payload);
        else if (kind !== KIND.beat) throw new RangeError('a frame of no known kind');
      }
      // Part of a large frame on a slow link is a sign of life too.
      if (this.frames.started) this.missedBeats = 0;
    } catch (error) {
      this.fail(error instanceof TwinrunError ? error : this.garbled(error));
    }
  }

  private answer(payload: Buffer): void {
    const message = messageSchema.parse(JSON.parse(payload.toString()), RARELY);
    const request = this.pending[0];
    if (!request) throw new RangeError('a reply that nothing asked for');
    if ('waiting' in message) {
      request.onWaiting?.();
      request.onWaiting = undefined;
      return;
    }
    if ('error' in message) request.reject(agentRefusal(this.name, message.error));
    else request.resolve(message.reply);
    this.pending.shift();
  }

  /** Counts beats rather than seconds, so time that this process spent busy or suspended is not held against a host. */
  private beat(): void {
    if (!this.link.input.writableNeedDrain) this.link.input.write(frame(KIND.beat));
    this.missedBeats += 1;
    const [request] = this.pending;
    if (request) request.beatsLeft -= 1;
    const hint = 'Check the host and the link, then run it again. TWINRUN_PATIENCE sets the seconds to wait.';
    if (this.missedBeats * BEAT_MS > this.patience * 1000)
      this.fail(incomplete('host-silent', `${this.name} has sent nothing for ${this.patience} s.`, hint), 0);
    else if (request && request.beatsLeft < 0)
      this.fail(incomplete('host-stuck', `${this.name} did not end its run when it was due to.`, hint), 0);
  }

  private beatsToEnd(seconds: number): number {
    return ((seconds + this.patience) * 1000 + STOP_GRACE_MS) / BEAT_MS;
  }

  private fail(error: TwinrunError, graceMs = STOP_GRACE_MS): void {
    if (this.failure) return;
    this.failure = error;
    clearInterval(this.timer);
    this.closing = this.link.close(graceMs);
    this.wake();
    for (const request of this.pending.splice(0)) request.reject(error);
  }

  private lost(stderr: string): TwinrunError {
    const said = lastLines(printable(this.frames.started ? stderr : this.frames.greeting.toString() + stderr), 5).slice(
      -1000,
    );
    const because = said ? `\n${said}` : '';
    if (this.frames.started && stderr.includes('File "<twinrun '))
      return agentRefusal(this.name, { code: 'agent-error', detail: lastLines(said, 1) });
    if (this.frames.started) {
      return incomplete(
        'connection-lost',
        `The connection to ${this.name} was lost.${because}`,
        'Check the host, then run it again.',
      );
    }
    if (stderr.includes(NO_PYTHON)) {
      const hint = 'Install Python 3.8 or newer there, or give its absolute path as "python" in hosts.json.';
      return incomplete('python-missing', `No python3 or python was found on ${this.name}.`, hint);
    }
    const hint = 'Check that a login there can run python3 without a terminal, and that no rc file reads its input.';
    return incomplete('agent-failed', `twinrun could not start on ${this.name}.${because}`, hint);
  }

  private garbled(cause: unknown): TwinrunError {
    const what = cause instanceof RangeError ? messageOf(cause) : 'a message that is not valid';
    const hint = 'Check that nothing else there writes to the same stream, such as a background job in an rc file.';
    return incomplete('protocol-error', `${this.name} sent ${what}.`, hint, cause);
  }
}
