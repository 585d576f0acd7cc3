import { createHash } from 'node:crypto';
import { LIMITS } from '../limits.ts';
import { OutcomeFold, type Outcomes, stableId, translateId } from '../outcomes/index.ts';
import { formatBlock, type Receipt } from '../receipt/index.ts';
import { SECRET_NAME, type Secrets, secretsIn } from '../text/secrets.ts';
import { NO_JIT } from './agent.ts';
import { Log, safeText } from './log.ts';
import { eventSchema, type ProbeEvent, SECRET_CHARS } from './protocol.ts';
import type { Change, Run, RunOptions } from './run.ts';
import { TraceFold } from './trace.ts';

const MAX_SESSIONS = 1000;
const MAX_LISTINGS = 2000;
const MAX_CHANGES = 200;
/** A wrapper that installs first can take minutes, which must not look like a hang. */
const SLOW_WRAPPER_MS = 3000;
const HELD = "[twinrun: the command's output waits for pytest to start, so that its secrets can be masked]\n";
/** As `set -x`, `env` and make print a variable. */
const ASSIGNMENT = /\b([A-Z][A-Z\d_]{0,200})=["']?([^\s"'$][^\s"']{0,4096})(?=[\s"'])/g;
const MANY_TESTS = 100;

type Ending = Pick<Run, 'ended' | 'exitCode' | 'leftovers'>;
type Recorded = Omit<Run, 'side' | 'argv' | 'problem' | 'reached'>;

/** Gathers what one run sends, as it arrives. */
export class Recording {
  readonly isLast: boolean | undefined;
  /** Called when a debugger first waits for input. */
  onDebugger = () => {};
  private debugged: true | undefined;
  private readonly fold: OutcomeFold;
  private readonly log: Log;
  private readonly live;
  private readonly start = performance.now();
  private readonly sessions = new Map<string, number | null>();
  private readonly changes = new Map<string, Change>();
  private readonly listings = new Map<string, number[]>();
  private readonly modules = new Set<string>();
  private readonly trace = new TraceFold();
  private collection: Pick<Run, 'rootdir' | 'narrowed' | 'assertsOff'> | undefined;
  private receipt: Receipt | null = null;
  private completed: Promise<void> = Promise.resolve();
  private readonly toldSecrets = new Set<string>();
  private secretRoom = 2 * SECRET_CHARS;
  private unfinishedLine = '';
  private earlyLine = '';
  private slowWrapper: NodeJS.Timeout | undefined;

  /** `complete` adds to the probe's receipt what is known from outside the process. */
  constructor(
    private readonly secrets: Secrets,
    private readonly options: RunOptions,
    private readonly complete: (receipt: Receipt) => Promise<void>,
  ) {
    this.isLast = options.isLast;
    this.fold = new OutcomeFold(secrets);
    this.log = new Log(secrets, options.log);
    this.live = options.onOutput && safeText(secrets, options.probe?.color);
  }

  onOutput = (bytes: Buffer): void => {
    this.log.add(bytes);
    if (this.receipt) {
      if (this.live) this.options.onOutput?.(this.live.write(bytes));
      return;
    }
    const text = this.earlyLine + bytes.toString();
    this.earlyLine = text.slice(text.lastIndexOf('\n') + 1).slice(-4096);
    // Half of the room is kept for what pytest tells.
    for (const [, name = '', value = ''] of text.matchAll(ASSIGNMENT))
      if (SECRET_NAME.test(name) && this.secretRoom - value.length >= SECRET_CHARS) this.addSecret({ name, value });
    this.slowWrapper ??= setTimeout(() => this.options.onOutput?.(HELD), SLOW_WRAPPER_MS).unref();
  };

  onEvents = (bytes: Buffer): void => {
    // The probe writes ASCII, so a chunk can end anywhere.
    const lines = bytes.toString('latin1').split('\n');
    lines[0] = this.unfinishedLine + lines[0];
    this.unfinishedLine = lines.pop() ?? '';
    if (this.unfinishedLine.length > LIMITS.frameBytes)
      throw new RangeError(`a report on a test of over ${LIMITS.frameBytes >> 20} MB`);
    for (const line of lines)
      this.add(eventSchema.parse(JSON.parse(line), this.fold.finished < MANY_TESTS ? NO_JIT : undefined));
    const { finished, selected, failed, oldestRunning } = this.fold;
    if (this.collection) this.options.onCount?.(finished, selected, failed, oldestRunning);
  };

  async finish(ending: Ending): Promise<Recorded> {
    const seconds = (performance.now() - this.start) / 1000;
    await this.completed;
    if (!this.receipt) this.showEarly();
    if (this.live) this.options.onOutput?.(this.live.end());
    const sessions = [...this.sessions.values()];
    const died = ending.ended === 'exited' && sessions.includes(null);
    const outcomes = this.fold.result(
      ending.ended === 'timeout' ? 'timeout' : died ? 'crashed' : 'not-run',
      !!this.collection,
    );
    const root = this.receipt?.cwd?.root;
    if (this.receipt && this.collection) this.receipt.order = orderOf(outcomes, root, this.collection.rootdir);
    return {
      ...ending,
      ...outcomes,
      ...(this.collection ?? { rootdir: '.', narrowed: [] }),
      root,
      receipt: this.receipt,
      sessions,
      debugged: this.debugged,
      changes: [...this.changes.values()],
      modules: [...this.modules],
      listings: Object.fromEntries(this.listings),
      trace: this.trace.result((text) => this.secrets.mask(text)),
      seconds,
      log: this.options.log,
      tail: this.log.end(),
    };
  }

  /** What a wrapper prints waits for pytest, which tells the secrets that the wrapper set. */
  private showEarly(): void {
    clearTimeout(this.slowWrapper);
    if (this.live) this.options.onOutput?.(this.log.soFar(this.live));
  }

  private add(event: ProbeEvent): void {
    if (event.kind === 'receipt') this.addSession(event.session, event.receipt);
    else if (event.kind === 'collected' || event.kind === 'end') this.addStage(event);
    else if (event.kind === 'secret') this.addSecret(event);
    else if (event.kind === 'note') this.options.onNote?.(event);
    else if (event.kind === 'debugger') this.addDebugger();
    else if (event.kind === 'trace') this.trace.add(event);
    else if (event.kind !== 'listing') this.fold.add(event);
    else if (this.listings.size < MAX_LISTINGS) this.listings.set(event.key, event.order);
  }

  private addDebugger(): void {
    if (!this.debugged) this.onDebugger();
    this.debugged = true;
  }

  /** Each xdist worker tells the same ones. */
  private addSecret({ name, value }: { name: string; value: string }): void {
    if (this.toldSecrets.has(value) || this.secretRoom < value.length) return;
    this.toldSecrets.add(value);
    this.secretRoom -= value.length;
    this.secrets.add(secretsIn({ [name]: value }));
  }

  private addSession(session: string, receipt: Receipt): void {
    if (this.sessions.size >= MAX_SESSIONS) throw new RangeError(`more than ${MAX_SESSIONS} pytest sessions`);
    this.sessions.set(session, null);
    if (this.receipt) return;
    this.receipt = receipt;
    this.showEarly();
    this.completed = this.complete(receipt).then(() => {
      this.log.begin(formatBlock(receipt));
      this.options.onReceipt?.(receipt);
    });
    this.completed.catch(() => {});
  }

  private addStage(event: Extract<ProbeEvent, { kind: 'collected' | 'end' }>): void {
    if (event.kind === 'collected')
      this.collection ??= { rootdir: event.rootdir, narrowed: event.narrowed, assertsOff: event.assertsOff };
    else if (event.status !== null && this.sessions.has(event.session)) this.sessions.set(event.session, event.status);
    for (const { field, to, by } of event.changes) {
      const change = { field, to: this.secrets.mask(to), by: by && this.secrets.maskId(by) };
      if (this.changes.size < MAX_CHANGES) this.changes.set(`${field} ${by}`, change);
    }
    if (this.options.probe?.listModules) for (const path of event.modules ?? []) this.modules.add(path);
    const { packages, source } = this.receipt ?? {};
    if (packages) {
      const imported = event.imported.filter((name) => Object.hasOwn(packages.versions, name));
      packages.imported = [...new Set([...(packages.imported ?? []), ...imported])];
      if (packages.builds) Object.assign(packages.builds, event.edited);
      for (const name of imported.filter((each) => Object.hasOwn(event.edited ?? {}, each)))
        packages.edited = [...new Set(packages.edited).add(name)];
    }
    if (this.receipt && source && source.foreign.length === 0 && event.foreign.length > 0) {
      source.foreign = event.foreign;
      // This refuses the run, so whoever listens need not wait for its end.
      const { receipt } = this;
      this.completed = this.completed.then(() => this.options.onReceipt?.(receipt));
    }
  }
}

function orderOf({ sequence }: Outcomes, root: string | undefined, rootdir: string): Receipt['order'] {
  const hash = createHash('sha256');
  for (const id of sequence) hash.update(`${stableId(translateId(id, { rootdir }, { rootdir: '.' }), root)}\n`);
  return { digest: hash.digest('hex').slice(0, 12), count: sequence.length };
}
