import { createReadStream, statSync } from 'node:fs';
import type { Agent } from './agent.ts';
import type { InstallerSettings, Source } from './installers.ts';
import type { OwnEnvironment, Package } from './package-protocol.ts';
import type { Reply } from './protocol.ts';

/** The packages of one side: those that are installed, and a store of other versions for throwaway environments. */
export class Packages {
  private listing: Promise<Reply<'packages.list'>> | undefined;

  constructor(
    private readonly agent: Agent,
    readonly own: OwnEnvironment,
  ) {}

  async installed(): Promise<Package[]> {
    return (await this.list()).packages;
  }

  /** That release of Python or another of its minor, and the installed packages that it could not load. */
  async findInterpreter(wanted: string): Promise<Reply<'packages.interpreter'>> {
    await this.list();
    return this.agent.request('packages.interpreter', { own: this.own, wanted });
  }

  /** Those of `wanted` that are at hand. With a `source`, the rest are looked for there. */
  async fetch(
    wanted: [string, string][],
    source?: Source,
    interpreter?: string,
    calls?: number,
  ): Promise<Reply<'packages.fetch'>> {
    await this.list();
    return this.agent.request('packages.fetch', {
      own: this.own,
      wanted,
      source: source ?? null,
      interpreter: interpreter ?? null,
      calls: calls ?? null,
    });
  }

  /** Gets the newest release that meets it. */
  async fetchNewest(source: Source, requirement: string): Promise<Reply<'packages.newest'>> {
    await this.list();
    return this.agent.request('packages.newest', { own: this.own, source, requirement });
  }

  /** What uv and pip would read in that folder of the project, or why it cannot be told. */
  async installerSettings(subfolder: string): Promise<InstallerSettings | string> {
    await this.list();
    return (await this.agent.request('packages.settings', { own: this.own, subfolder })).settings;
  }

  /** Whether the source has any release of that name. */
  async knows(source: Source, name: string): Promise<Reply<'packages.knows'>> {
    await this.list();
    return this.agent.request('packages.knows', { own: this.own, source, name });
  }

  async releases(source: Source, name: string, oldest: string, newest: string): Promise<Reply<'packages.releases'>> {
    await this.list();
    return this.agent.request('packages.releases', { own: this.own, source, name, oldest, newest });
  }

  /** `local` must be on this machine: files never travel the other way. */
  async copyFrom(local: Packages, names: string[], once: boolean): Promise<void> {
    await Promise.all([local.list(), this.list()]);
    const { path } = await local.agent.request('packages.pack', { own: local.own, names });
    const unpacked = this.agent.request('packages.unpack', { own: this.own, size: statSync(path).size, once });
    for await (const chunk of createReadStream(path)) await this.agent.sendData(chunk);
    await unpacked;
  }

  /** For two sides on this machine, which can use each other's files and interpreter where they are. */
  async borrowFrom(other: Packages): Promise<void> {
    const [{ sites }] = await Promise.all([other.list(), this.list()]);
    await this.agent.request('packages.borrow', { own: this.own, sites, executable: other.own.python });
  }

  private list(): Promise<Reply<'packages.list'>> {
    this.listing ??= this.agent.request('packages.list', { own: this.own });
    return this.listing;
  }
}
