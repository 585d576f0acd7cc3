import type { Agent } from './agent.ts';
import type { Source } from './installers.ts';
import type { OwnEnvironment, PythonSearch } from './package-protocol.ts';
import { Packages } from './packages.ts';
import type { Reply, Requests } from './protocol.ts';

/** From the workspace. */
export const MIRROR_PYTHON = '.twinrun-workspace/mirror/environment/bin/python';

type Search = Pick<PythonSearch, 'wanted' | 'named'>;

/** The requests that make a mirror on one side, in their order. `mirror/` decides what goes into it. */
export class Mirroring {
  /** What the workspace says of the last mirror that was made. */
  record = '';
  /** What a host without pytest has for installing it. */
  tools: Reply<'mirror.survey'> | undefined;

  constructor(
    private readonly agent: Agent,
    private readonly login: Pick<OwnEnvironment, 'env' | 'searchLogin'>,
  ) {}

  /** The interpreter that comes nearest, and where `programs` are. An empty `wanted` takes the named one. */
  survey(search: Search, programs: string[] = []): Promise<Reply<'mirror.survey'>> {
    return this.agent.request('mirror.survey', { ...search, ...this.login, programs });
  }

  /** Downloads the wanted Python, if the side has none and can. `uvFrom` is for a side that lacks uv. */
  prepare(search: Search, uvFrom: Source | null = null): Promise<Reply<'mirror.prepare'>> {
    return this.agent.request('mirror.prepare', { ...search, ...this.login, uvFrom });
  }

  /** From here until `finish`, the side has no mirror. */
  async clear(store: string): Promise<void> {
    await this.agent.request('mirror.clear', { store });
  }

  store(python: string, store: string): Packages {
    return new Packages(this.agent, { ...this.login, python, store, bare: true });
  }

  build(request: Requests['mirror.build']): Promise<Reply<'mirror.build'>> {
    return this.agent.request('mirror.build', request);
  }

  /** Each later `sync` gives the record back. */
  async finish(record: string): Promise<void> {
    this.record = record;
    await this.agent.request('mirror.finish', { record });
  }
}
