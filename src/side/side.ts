import { addAbortListener } from 'node:events';
import { join } from 'node:path';
import type { Host } from '../config/index.ts';
import { badInput, TwinrunError } from '../error.ts';
import { isCacheOrEnvironment, onlyInstalls, STATE_FOLDER, STATE_NAMES, type Tree } from '../project/index.ts';
import { listed, plural } from '../text/words.ts';
import type { Agent } from './agent.ts';
import { Completion } from './completion.ts';
import { envChanges } from './environment.ts';
import type { Job } from './job.ts';
import { packSources } from './launch.ts';
import { Mirroring } from './mirroring.ts';
import { missingPytest } from './missing-pytest.ts';
import { Packages } from './packages.ts';
import { problemOf } from './problem.ts';
import type { Reply } from './protocol.ts';
import { Recording } from './recording.ts';
import { runRequest } from './request.ts';
import { DEBUGGER_HINT, type Run, type RunOptions } from './run.ts';
import { isSandboxed, Sandbox } from './sandbox.ts';
import { runSetup, setupStamp } from './setup.ts';
import { SideState } from './state.ts';
import { manifestOf, offerOf, type Sent, sendChanges } from './sync.ts';
import { workspaceOf } from './workspace-name.ts';

export interface Machine {
  cpus: number;
  /** Another connection asks nothing of the user, and starts no command of theirs. */
  isEasyToReach: boolean;
  /** One more agent on the side's folder and interpreter, for runs in copies. It has found its sandbox. */
  startAgent(): Promise<Side>;
}

/**
 * A connection to one machine. Its steps are `sync`, `chooseEnvironment`, `run` and `changedFiles`, and each can be
 * repeated. The agent takes requests in the order of the calls, so one need not wait for the one before.
 */
export class Side extends SideState {
  /** What the first sync that had anything to send sent. */
  sent: Sent | undefined;
  /** The files that a sync left out as secrets. */
  withheld: string[] = [];
  readonly mirroring: Mirroring;
  readonly sandbox: Sandbox;
  /** For experiments at once. Only a side's first agent has this. */
  machine: Machine | undefined;
  /** What watched runs created in a checkout. twinrun removes nothing there, so a copy leaves these out. */
  readonly created = new Set<string>();
  private ranSinceSync = false;
  private tree: Tree | undefined;
  private differing: string[] = [];
  private setupStamp: string | null = null;
  private pluginsSent: Promise<unknown> | undefined;
  private readonly clones = new Map<string, Promise<Reply<'clone'>>>();
  private readonly completion: Completion;

  /** `skew` is how many seconds its clock is ahead. */
  constructor(
    readonly name: string,
    readonly host: Host | undefined,
    private readonly agent: Agent,
    private readonly job: Job,
    skew: Promise<number>,
  ) {
    super();
    this.mirroring = new Mirroring(agent, { env: envChanges(job, host), searchLogin: !this.onThisMachine });
    this.sandbox = new Sandbox(this, agent, job);
    this.completion = new Completion(this, job, skew);
  }

  /** The interpreter is the user's own, lent to a second process. In an existing checkout, `python` names that one's. */
  get borrowsPython(): boolean {
    const { host, job } = this;
    return host?.route.kind === 'process' && !host.setup && (host.sync || !host.python) && !job.mirrors.isFor(host);
  }

  /** Brings a workspace up to date, without what earlier tests left in it. A checkout is only looked at. */
  async sync(tree: Tree | Promise<Tree> | undefined = this.tree, stop?: AbortSignal): Promise<void> {
    const { agent, job, host } = this;
    const folder = host ? workspaceOf(job.project.root, host) : { dir: job.project.root, origins: [] };
    if (!host?.sync) {
      const entries = host && tree && !(tree instanceof Promise) ? tree.entries.map(offerOf) : [];
      ({ root: this.root, differing: this.differing } = await agent.request('enter', { ...folder, entries }));
      this.tree = await tree;
      if (!host) this.extras = this.tree?.ignored ?? [];
      return;
    }
    this.ranSinceSync = false;
    const onWaiting = () => {
      job.progress.stage(this.name, 'waiting for another twinrun to leave the workspace');
      agent.closeOn(stop, opened);
    };
    // The host checks its files while the tree is still being read here.
    const opened = agent.request('open', folder, { onWaiting });
    this.tree = (await tree) ?? (await job.tree());
    const held = new Set(this.onThisMachine ? [] : await this.tree.holdingSecrets());
    const part = { ...this.tree, entries: this.tree.entries.filter(({ path }) => !held.has(path)) };
    this.withheld = [...this.tree.withheld, ...held];
    const manifest = manifestOf(part);
    const { root, digest, buckets, setup, mirror } = await opened;
    if (!this.root) job.progress.step(this.name, `workspace ${root}`);
    // A comparison lists them in its report.
    const tell = job.needsWholeSource ? 'stage' : 'step';
    if (!this.root && this.withheld.length > 0)
      job.progress[tell](this.name, `withheld as secrets: ${listed(this.withheld, 20)}`);
    [this.root, this.setupStamp, this.mirroring.record] = [root, setup, mirror];
    if (job.needsWholeSource && held.size > 0) throw secretInSource([...held], this.name);
    if (!buckets || digest === manifest.digest) return;
    job.progress.count(this.name, 'syncing');
    const sent = await sendChanges(agent, part, manifest, buckets);
    if (this.sent) return;
    this.sent = sent;
    job.progress.stage(this.name, `synced ${plural(sent.files, 'file')}`);
  }

  /** Lets another twinrun have the workspace until the next `sync`. */
  async release(): Promise<void> {
    if (this.host?.sync) await this.agent.request('release', {});
  }

  /** Undoes what runs have done to a workspace. */
  async restore(): Promise<void> {
    if (this.ranSinceSync && this.host?.sync) await this.sync();
  }

  /** In place of the first two steps: works where another connection to the same machine does, without its lock. */
  async share(other: Side): Promise<void> {
    const origins = other.host?.route.kind === 'process' ? [this.job.project.root] : [];
    await this.agent.request('enter', { dir: other.root, origins, entries: [] });
    const { root, python, localPython, mirror, extras, differingExtras, unreadExtras, tree, differing } = other;
    Object.assign(this, { root, python, localPython, mirror, extras, differingExtras, unreadExtras, tree, differing });
    this.packages = other.packages && new Packages(this.agent, other.packages.own);
  }

  /** Later runs use this interpreter or, without one, the first that has pytest. */
  async chooseEnvironment(python: string | undefined): Promise<void> {
    const { job, host } = this;
    const login = { env: envChanges(job, host), searchLogin: !this.onThisMachine };
    const needPytest = job.settings.command === undefined;
    const found = (await this.agent.request('python', { python: python ?? null, needPytest, ...login })).python;
    const store = host ? null : join(job.project.root, STATE_FOLDER, STATE_NAMES.packages);
    this.python = found;
    this.packages = found ? new Packages(this.agent, { python: found.executable, store, ...login }) : undefined;
  }

  /** Runs the host's `setup` line if what it installs from has changed, or with `force`. Tells whether it did. */
  async runSetup(force: boolean, stop?: AbortSignal): Promise<boolean> {
    const { agent, job, host } = this;
    if (host?.setup && job.mirrors.isFor(host) && onlyInstalls(host.setup)) return false;
    const stamp = host?.setup && setupStamp(host.setup, this.tree ?? (await job.tree()));
    if (!host || !stamp || (stamp === this.setupStamp && !force)) return false;
    await this.unlessStopped(runSetup(agent, job, host, stamp), stop);
    this.setupStamp = stamp;
    return true;
  }

  async listExtras(): Promise<void> {
    const [{ extras }, { entries, folders }] = await Promise.all([this.agent.request('extras', {}), this.job.tree()]);
    // When this is asked ahead of a sync, what is about to be replaced is still there.
    const carried = [...entries.map(({ path }) => path), ...folders];
    const isCarried = (extra: string) =>
      carried.some((path) => path === extra || (extra.endsWith('/') && path.startsWith(extra)));
    this.extras = extras.filter(
      (path) => !isCacheOrEnvironment(path) && path !== '.twinrun-workspace/' && !isCarried(path),
    );
  }

  /** How the checkout differs from a fresh clone of a commit that its repository has. */
  compareWithClone(commit: string): Promise<Reply<'clone'>> {
    const paths = [...(this.tree?.entries.map(({ path }) => path) ?? []), ...this.extras];
    const reply = this.clones.get(commit) ?? this.agent.request('clone', { commit, paths });
    this.clones.set(commit, reply);
    return reply;
  }

  /** The names in a folder of `HOME`. None for a file. */
  async listHome(folder: string): Promise<string[]> {
    const request = { folder, env: envChanges(this.job, this.host) };
    // These may go into a replay file.
    return this.job.secrets.maskData((await this.agent.request('home', request)).entries);
  }

  async digests(paths: string[]): Promise<string[]> {
    return (await this.agent.request('digests', { paths })).digests;
  }

  /** Throws only if pytest cannot or may not be started, or on Ctrl-C. Any other ending is in the run's `problem`. */
  async run(options: RunOptions = {}): Promise<Run> {
    this.requirePytest();
    const { agent, job } = this;
    const tree = this.tree ?? (await job.tree());
    if (isSandboxed(options)) await this.sandbox.admit(options.conditions);
    const request = runRequest(this, job, tree, options);
    if (options.probe?.plugin && !this.onThisMachine) {
      this.pluginsSent ??= agent.request('plugins', { packed: packSources(['twinrun_prove']).toString('base64') });
      await this.pluginsSent;
    }
    if (request.revert) await this.compareWithClone(request.revert.commit);
    const recording = new Recording(job.secrets, options, (receipt) =>
      this.completion.complete(receipt, { tree, differing: this.differing, conditions: options.conditions }),
    );
    recording.onDebugger = () => {
      if (options.keyboard) options.keyboard.open((keys) => agent.sendKeys(keys));
      else if (!isSandboxed(options))
        job.progress.notice(`pytest on ${this.name} stopped in a debugger, at which nobody can type. ${DEBUGGER_HINT}`);
    };
    const reply = agent.request('run', request, recording);
    const listeners = [
      options.stop && addAbortListener(options.stop, () => agent.stopRun()),
      options.windDown && addAbortListener(options.windDown, () => agent.windDownRun()),
    ];
    const ending = await reply.catch((error: TwinrunError) => error);
    for (const listener of listeners) listener?.[Symbol.dispose]();
    options.keyboard?.close();

    this.ranSinceSync ||= !request.copy;
    const lost = ending instanceof TwinrunError;
    if (!lost && !this.host?.sync) for (const path of ending.created) this.created.add(path);
    const recorded = await recording.finish(
      lost
        ? { ended: 'lost', exitCode: null, leftovers: 0 }
        : { ended: ending.ended, exitCode: ending.code, leftovers: ending.leftovers },
    );
    if (lost && (!recorded.receipt || ending.verdict === 'interrupted')) throw ending;
    if (recorded.trace) recorded.trace.inOverlay = this.sandbox.overFiles(options) === 'overlay';
    const argv = job.secrets.maskData([...request.argv]);
    const run: Run = { ...recorded, side: this.name, argv, reached: lost ? [] : ending.reached };
    return { ...run, problem: lost ? ending : problemOf(run, !!options.probe?.receiptOnly) };
  }

  /** The synced files that were written since. Undefined where that is unknown, as in a checkout that is not synced. */
  async changedFiles(): Promise<Reply<'changes'>['files'] | undefined> {
    if (!this.host?.sync) return this.host ? undefined : [];
    return this.agent.request('changes', {}).then(
      ({ files }) => files,
      () => undefined,
    );
  }

  /** Gives up `work`, and the connection with it, if `stop` fires first. */
  unlessStopped(work: Promise<void>, stop?: AbortSignal): Promise<void> {
    this.agent.closeOn(stop, work);
    return work;
  }

  close(): Promise<void> {
    return this.agent.close();
  }

  requirePytest(): void {
    const fault = missingPytest(this, this.job);
    if (fault) throw fault;
  }
}

/** Any file may be a test's input, as one of a folder of cases is, so a host that lacks one could pass where the source does not. */
function secretInSource(held: string[], host: string): TwinrunError {
  return badInput(
    'secret-in-source',
    `${host} cannot test the whole source, since untracked files that hold a secret stay here: ${listed(held)}.`,
    'If the secret is made up, git add the file or name it under "include" in hosts.json. If it is real, have git ignore the file or name it under "exclude".',
  );
}
