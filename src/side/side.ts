import { posix } from 'node:path';
import type { Host } from '../config/index.ts';
import { incomplete, TwinrunError } from '../error.ts';
import { brokenPins, LOCK_FILES, readLock, STATE_FOLDER, suggestSetup, type Tree } from '../project/index.ts';
import { type Conditions, lastName, marksOf, type Receipt, SHOWN_VARIABLES, withoutMarks } from '../receipt/index.ts';
import { shellLine } from '../text/quote.ts';
import type { Agent } from './agent.ts';
import { pytestArgv, withinCopy } from './argv.ts';
import { envChanges, wrapperEnv } from './environment.ts';
import type { Job } from './job.ts';
import { problemOf } from './problem.ts';
import type { Python } from './protocol.ts';
import { Recording } from './recording.ts';
import type { Run, RunOptions } from './run.ts';
import type { Sent } from './sync.ts';

/** What opening a side found out. */
export interface Place {
  root: string;
  /** Null when none could be run. */
  python: Python | null;
  /** Editable installs here and on the local side, which a copy has to stand in for. */
  editable: Python['editable'];
  /** The interpreter is the user's own, lent to a copy. */
  borrowed: boolean;
  skew: number;
  differing: string[];
  ignored: string[];
  sent?: Sent;
}

/** A machine that holds the tree and runs pytest on request, one run at a time. */
export class Side {
  private readonly locks = new Map<string, ReturnType<typeof readLock>>();

  /** `host` is undefined for the user's own checkout. */
  constructor(
    readonly name: string,
    readonly host: Host | undefined,
    readonly place: Place,
    private readonly agent: Agent,
    private readonly job: Job,
    private readonly tree: Tree,
  ) {}

  get onThisMachine(): boolean {
    return !this.host || this.host.route.kind === 'process';
  }

  /** Throws only if pytest cannot be started, or on Ctrl-C. Any other ending is in the run's `problem`. */
  async run(options: RunOptions = {}): Promise<Run> {
    this.requirePytest();
    const request = this.request(options);
    const recording = new Recording(this.job.secrets, options, (receipt) => this.complete(receipt));
    const reply = this.agent.request('run', request, recording);
    const stop = () => this.agent.stopRun();
    if (options.stop?.aborted) stop();
    options.stop?.addEventListener('abort', stop);
    const ending = await reply.catch((error: TwinrunError) => error);
    options.stop?.removeEventListener('abort', stop);

    const lost = ending instanceof TwinrunError;
    const recorded = await recording.finish(
      lost ? { ended: 'lost', exitCode: null, leftovers: 0 } : { ...ending, exitCode: ending.code },
    );
    if (lost && (!recorded.receipt || ending.verdict === 'interrupted')) throw ending;
    const run: Run = { ...recorded, side: this.name, argv: request.argv.map((word) => this.job.secrets.mask(word)) };
    return { ...run, problem: lost ? ending : problemOf(run, !!options.probe?.receiptOnly) };
  }

  close(): Promise<void> {
    return this.agent.close();
  }

  /** A wrapper may bring a pytest of its own, so only the default command needs one here. */
  requirePytest(): void {
    const { python } = this.place;
    if (this.job.settings.command !== undefined) return;
    if (python && python.version[0] * 100 + python.version[1] < 308) {
      const message = `${python.executable} on ${this.name} is Python ${python.version.join('.')}.`;
      throw incomplete('python-too-old', message, 'Set "python" in hosts.json to Python 3.8 or newer.');
    }
    if (python?.hasPytest) return;
    const wanted = this.host ? this.host.python : this.job.config.local.python;
    const message = python
      ? `pytest is not installed for ${python.executable} on ${this.name}.`
      : `${wanted ?? 'Python'} was not found on ${this.name}, or does not start.`;
    throw incomplete(python ? 'pytest-missing' : 'python-missing', message, this.installHint());
  }

  private installHint(): string {
    const { setup, python } = suggestSetup(this.job.project.root);
    if (this.host?.setup)
      return `Check that its "setup" line installs pytest, and that "python" names the interpreter that it makes.`;
    if (this.host && !this.place.borrowed) {
      return `Add this to "${this.name}" in hosts.json:\n  "setup": ${JSON.stringify(setup)},\n  "python": ${JSON.stringify(python)}`;
    }
    const install = shellLine([this.place.python?.executable ?? 'python3', '-m', 'pip', 'install', 'pytest']);
    return `Activate the project's environment, or set "local": { "python": … } in hosts.json, or install it: ${install}`;
  }

  private request({ conditions = {}, ...options }: RunOptions) {
    const { job, place } = this;
    const { python } = place;
    const inPlace = !this.host && !conditions.copy;
    const argv = options.line
      ? ['/bin/sh', '-c', options.line]
      : pytestArgv({ ...job.settings, ...(options.args && { args: options.args }) }, python?.executable ?? 'python3');
    const env = { ...(!options.line && envChanges(job, this.host)), ...conditions.env };
    const wrapped = job.settings.command !== undefined;
    const borrowed = python && (place.borrowed || conditions.copy) ? python : undefined;
    const environment = posix.relative(job.project.root, borrowed?.environment ?? '/');
    return {
      // The interpreter stays where it is, even when that is inside the project.
      argv: inPlace
        ? argv
        : argv.map((word, index) => (index === 0 && !wrapped ? word : withinCopy(word, job.project))),
      subfolder: job.project.subfolder,
      env,
      hiddenEnv: wrapped ? wrapperEnv(env, borrowed, this.onThisMachine ? process.env.TOX_OVERRIDE : undefined) : {},
      // A wrapper may name the project's environment, as in .venv/bin/pytest.
      links: wrapped && place.borrowed && !environment.startsWith('..') ? { [environment]: borrowed?.environment } : {},
      bin: options.line ? null : (python?.executable ?? null),
      searchLogin: wrapped && !this.onThisMachine,
      editable: place.editable,
      redirect: !inPlace,
      freshHome: !!conditions.freshHome,
      umask: conditions.umask,
      cpus: conditions.cpus,
      openFiles: conditions.openFiles ?? (this.onThisMachine ? job.openFiles : undefined),
      timeout: options.timeout ?? job.settings.timeout ?? null,
      copy: conditions.copy ? copyShape(place.root, conditions.copy) : null,
      patch: options.patch ?? {},
      plan: {
        ...options.probe,
        select: conditions.select,
        listing: conditions.listing,
        lockFiles: LOCK_FILES,
        shown: SHOWN_VARIABLES,
        digestKey: job.digestKey,
        stateFolder: inPlace ? posix.join(place.root, STATE_FOLDER) : undefined,
        keepTreeClean: (inPlace && !this.tree.ignoresBytecode) || this.host?.sync === false,
        // A line is checked as the user would run it, so a failure may end it early.
        asTyped: !!options.line,
        keepCacheOut: this.host?.sync === false,
      },
    };
  }

  private async complete(receipt: Receipt): Promise<void> {
    const { place, job } = this;
    receipt.source = { digest: this.tree.digest, differing: place.differing, foreign: [] };
    receipt.ignored_file = place.ignored;
    receipt.clock = { skew: place.skew };
    if (this.onThisMachine && job.openFiles === undefined) delete receipt.limits;
    for (const variable of Object.values(receipt.env ?? {})) variable.value &&= job.secrets.mask(variable.value);
    if (!receipt.lock?.hash || !receipt.packages) return;
    // A host names its lock files, so only those of the tree are read here.
    const named = Object.keys(receipt.lock.files ?? {});
    const files = named.filter((path) => !this.host || this.tree.entries.some((entry) => entry.path === path));
    const reading = this.locks.get(files.join()) ?? readLock(job.project.root, files);
    this.locks.set(files.join(), reading);
    const { pins, unreadable } = await reading;
    Object.assign(receipt.lock, { broken: brokenPins(pins, receipt.packages.versions), unreadable });
  }
}

/** Where the conditions say nothing, a copy's path has the traits of the original's. */
function copyShape(root: string, { marks, name, length, parents = true, hide = [] }: NonNullable<Conditions['copy']>) {
  const ownName = lastName(root);
  const keepsName = marks === undefined && name === undefined;
  return {
    name: keepsName ? ownName : (name ?? withoutMarks(ownName)),
    marks: marks ?? marksOf(keepsName ? posix.dirname(root) : root),
    length: length ?? root.length,
    parents,
    hide,
  };
}
