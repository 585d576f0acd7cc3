import pLimit from 'p-limit';
import { type Host, selectHosts } from '../../config/index.ts';
import { TwinrunError } from '../../error.ts';
import { setupInputs, type Tree } from '../../project/index.ts';
import type { Result } from '../../result/index.ts';
import { type Job, LOCAL, type Side, Sides } from '../../side/index.ts';
import type { Opener } from '../compare.ts';

const LOST = ['connection-lost', 'host-silent', 'host-stuck'];

/** Faults that may pass by themselves. A refused login is not tried again unasked, as that can lock an account. */
export const TRANSIENT_FAULTS = [
  ...LOST,
  'connection-refused',
  'connection-timeout',
  'connection-failed',
  'host-not-found',
  'exec-failed',
  'workspace-busy',
  'source-changed',
];

/** The sides of `--watch`, which stay open from round to round. */
export class Connections {
  private sides: Sides | undefined;
  private hosts: Host[] = [];
  private readonly kept = new Map<string, Side>();
  /** All that opening a side goes by. When it changes, they are opened anew. */
  private basis: string | undefined;
  private closed = false;

  constructor(
    private readonly names: string[],
    private readonly jobs: number,
  ) {}

  /**
   * Brings every side up to `tree`, before any test can change a file that is yet to be sent. What keeps a
   * side from opening is thrown when the comparison asks for it.
   */
  async prepare(job: Job, tree: Tree): Promise<{ hosts: Host[]; opened: Opener; allOpen: boolean }> {
    const lines = job.config.hosts.flatMap(({ setup }) => setup ?? []).join('\n');
    const basis = JSON.stringify([job.config, setupInputs(lines, tree).map(({ path, hash }) => path + hash)]);
    const sides = basis === this.basis && this.sides ? this.sides : await this.restart(job);
    this.basis = basis;
    sides.job.tree = async () => tree;

    const slot = pLimit(this.jobs);
    const local = this.bringUp(sides, undefined);
    const hosts = new Map(this.hosts.map((host) => [host, slot(() => this.bringUp(sides, host))]));
    const ends = await Promise.allSettled([local, ...hosts.values()]);
    const opened = { local: () => local, open: (host?: Host) => (host && hosts.get(host)) ?? local };
    return { hosts: this.hosts, opened, allOpen: ends.every(({ status }) => status === 'fulfilled') };
  }

  /** A side that did not get as far as a receipt may lack what has since been installed, so it starts afresh. */
  dropFaulty({ sides }: Result): void {
    for (const { name, receipt, error } of sides) {
      const isFaulty = !!error && (!receipt || LOST.includes(error.code));
      if (!isFaulty && !receipt?.source?.foreign.length) continue;
      if (name === LOCAL) this.basis = undefined;
      void this.kept.get(name)?.close();
      this.kept.delete(name);
    }
  }

  /** Other commands can use the workspaces until the next round. A lost connection shows in that round. */
  release(): void {
    for (const side of this.kept.values()) side.release().catch(() => {});
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.sides?.close();
  }

  private async restart(job: Job): Promise<Sides> {
    const old = this.sides;
    this.sides = undefined;
    this.kept.clear();
    await old?.close();
    this.hosts = await selectHosts(job.config, this.names);
    // Each set listens to a signal of its own, which goes when the set does. `close` stands in for Ctrl-C.
    this.sides = new Sides({ ...job, signal: new AbortController().signal });
    if (this.closed) await this.sides.close();
    return this.sides;
  }

  private async bringUp(sides: Sides, host: Host | undefined): Promise<Side> {
    const name = host?.name ?? LOCAL;
    const kept = this.kept.get(name);
    this.kept.delete(name);
    const side =
      kept && (await refresh(kept, sides.job)) ? kept : await (host || kept ? sides.open(host) : sides.local());
    this.kept.set(name, side);
    return side;
  }
}

/** Tells whether the side can go on as it is. */
async function refresh(side: Side, job: Job): Promise<boolean> {
  try {
    side.sent = undefined;
    await Promise.all([side.sync(await job.tree()), side.host && side.listExtras()]);
    // Another command may have cleaned the workspace, and the environment with it.
    if (!(await side.runSetup(false)) && (!side.mirror || (await job.mirrors.isCurrent(side, job)))) return true;
  } catch (error) {
    const isLost = error instanceof TwinrunError && LOST.includes(error.code);
    if (!isLost) {
      await side.close();
      throw error;
    }
    job.progress.notice(`The connection to ${side.name} was lost. Connecting again.`);
  }
  await side.close();
  return false;
}
