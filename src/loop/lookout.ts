import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathInside, realPath } from '../files.ts';
import { isCode } from '../project/index.ts';
import { isLitterPath, type Source } from './changes.ts';
import { FolderWatch } from './folders.ts';

/** The steps of one save come closer together than this. A burst that goes on for longer than the most is cut off. */
const QUIET_MS = 8;
const MOST_WAIT_MS = 1000;
/** Some file systems tell of no change, so the tree is also read at intervals. */
const POLL_MS = { withEvents: 5000, without: 500 };
/** Reading that finds nothing new takes at most one part in this many of the time. */
const REST_FACTOR = 10;
const LEAST_REST_MS = 100;

/** Tells when the source is worth reading again. Events are only hints: what counts is what `read` gives. */
export class Lookout<S extends Source> {
  /** The files that were written since this was last cleared. */
  readonly written = new Set<string>();
  private readonly folders = new FolderWatch((path) => this.hear(path));
  private news: { first: number; last: number; urgent: boolean } | undefined;
  private latest: S | undefined;
  private ignored = new Set<string>();
  private settingsFiles = new Set<string>();
  private readAt = 0;
  private restMs = 0;
  private hasHeard = false;
  private wake = () => {};

  constructor(
    private readonly root: string,
    private readonly read: () => Promise<S>,
    private readonly notice: (text: string) => void,
  ) {}

  async look(): Promise<S> {
    const [start, earlier] = [performance.now(), this.latest];
    this.news = undefined;
    const source = await this.read();
    this.latest = source;
    this.readAt = performance.now();
    const isSame = source.tree?.digest === earlier?.tree?.digest;
    this.restMs = isSame ? Math.max(LEAST_REST_MS, REST_FACTOR * (this.readAt - start)) : 0;
    this.cover(source);
    return source;
  }

  /** The source as it is now, read only if it may have changed. */
  async current(): Promise<S> {
    // Linux queues an event as the file is written, so one turn of the loop brings in all that there are.
    await setImmediate();
    await setImmediate();
    const isSure = process.platform === 'linux' && this.hasHeard && !this.folders.fault && !this.news;
    return isSure && this.latest ? this.latest : this.look();
  }

  /** Resolves with true when it is time to look, and with false if `until` comes first. */
  async waitForNews(until: AbortSignal, quietMs = QUIET_MS): Promise<boolean> {
    while (!until.aborted) {
      const left = this.dueAt(quietMs) - performance.now();
      if (left <= 0) return true;
      await this.pause(left, until);
    }
    return false;
  }

  /** Lets a burst of saves end. */
  async waitForQuiet(quietMs: number, until: AbortSignal): Promise<void> {
    this.expectNews();
    await this.waitForNews(until, quietMs);
  }

  close(): void {
    this.folders.close();
  }

  private dueAt(quietMs: number): number {
    const { news, readAt, restMs } = this;
    if (!news) return readAt + Math.max(restMs, this.folders.fault ? POLL_MS.without : POLL_MS.withEvents);
    const settled = Math.min(news.last + quietMs, news.first + MOST_WAIT_MS);
    // An ignored log that grows all the time must not keep the machine busy.
    return news.urgent ? settled : Math.max(settled, readAt + restMs);
  }

  private pause(ms: number, until: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const end = () => {
        clearTimeout(timer);
        until.removeEventListener('abort', end);
        resolve();
      };
      const timer = setTimeout(end, ms);
      until.addEventListener('abort', end);
      this.wake = end;
    });
  }

  private hear(file: string): void {
    if (this.settingsFiles.has(file)) this.expectNews();
    const path = pathInside(this.root, file);
    if (path === undefined || isLitterPath(path) || this.ignored.has(path)) return;
    if (isCode(path)) this.written.add(path);
    this.hasHeard = true;
    this.expectNews(isCode(path));
  }

  private expectNews(urgent = true): void {
    const now = performance.now();
    this.news = { first: this.news?.first ?? now, last: now, urgent: urgent || !!this.news?.urgent };
    this.wake();
  }

  /** Of an ignored folder only the top is watched: git lists an empty one as it does those, and it may get source. */
  private cover({ tree, settingsFile }: S): void {
    if (settingsFile) this.settingsFiles = new Set([settingsFile, realPath(settingsFile)]);
    if (!tree && this.ignored.size > 0) return;
    this.ignored = new Set([...(tree?.ignored ?? []), '.git']);
    const inner = new Set(['.']);
    const paths = [
      ...(tree?.entries.map(({ path }) => path) ?? []),
      ...(tree?.folders.map((path) => `${path}/`) ?? []),
    ];
    for (const path of [...paths, ...this.ignored])
      for (let folder = dirname(`${path}-`); !inner.has(folder); folder = dirname(folder)) inner.add(folder);
    const wanted = [...[...inner].map((folder) => join(this.root, folder)), ...[...this.settingsFiles].map(dirname)];

    const hadFault = this.folders.fault;
    if (this.folders.cover(new Set(wanted))) this.expectNews(false);
    const { fault } = this.folders;
    if (!fault || hadFault) return;
    const remedy = fault === 'ENOSPC' ? ' To have it at once, raise fs.inotify.max_user_watches with sysctl.' : '';
    this.notice(`The system will not watch every folder (${fault}), so a save is noticed a little later.${remedy}`);
  }
}
