import { basename, dirname, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathInside, realPath, statsOf } from '../../files.ts';
import { isCode } from '../../project/index.ts';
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

export interface Reader<S> {
  /** With `earlier`, its settings and its list of files still hold. */
  read(earlier?: S): Promise<S>;
}

/** Tells when the source is worth reading again. Events are only hints: what counts is what `read` gives. */
export class Lookout<S extends Source> {
  /** The files that were written since the run began. */
  readonly written = new Set<string>();
  /** What the last look found. */
  latest: S | undefined;
  private readonly folders = new FolderWatch((path) => this.hear(path));
  /** `paths` are those of the events, if they are all there is to know. */
  private news: { first: number; last: number; urgent: boolean; paths?: Set<string> } | undefined;
  private ignored = new Set<string>();
  private settingsFiles = new Set<string>();
  /** The tree's files, and its folders as `dir/`. */
  private listed = new Set<string>();
  private readAt = 0;
  private listedAt = 0;
  private restMs = 0;
  private hasHeard = false;
  private wake = () => {};

  constructor(
    private readonly root: string,
    private readonly reader: Reader<S>,
    private readonly notice: (text: string) => void,
  ) {}

  async look(): Promise<S> {
    const [start, earlier] = [performance.now(), this.latest];
    const isQuick = !!earlier?.tree && (await rulesHold(earlier)) && this.hasOnlyEdits();
    this.news = undefined;
    const source = await this.reader.read(isQuick ? earlier : undefined);
    this.latest = source;
    this.readAt = performance.now();
    const isSame = source.tree?.digest === earlier?.tree?.digest;
    this.restMs = isSame ? Math.max(LEAST_REST_MS, REST_FACTOR * (this.readAt - start)) : 0;
    if (isQuick) return source;
    this.listedAt = this.readAt;
    this.cover(source);
    return source;
  }

  /** The source as it is now, read only if it may have changed. */
  async current(): Promise<S> {
    const holds = !!this.latest && (await rulesHold(this.latest));
    await queuedEvents();
    return holds && this.hearsAll && !this.news && this.latest ? this.latest : this.look();
  }

  /** The files of `source` as they are now. Any news is left for the next `look`. */
  async reread(source: S): Promise<S> {
    return this.reader.read((await rulesHold(source)) ? source : undefined);
  }

  /** For the start of a run. The last steps of the save that it is for may have been heard only while reading. */
  async forgetWritten(): Promise<void> {
    await queuedEvents();
    this.written.clear();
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

  /** Linux queues an event as the file is written. macOS takes its time, and a network's file system may tell nothing. */
  private get hearsAll(): boolean {
    return process.platform === 'linux' && this.hasHeard && !this.folders.fault;
  }

  /** Whether the list of files still holds. An editor's draft that has been renamed since does not count. */
  private hasOnlyEdits(): boolean {
    const paths = this.hearsAll && this.news?.paths;
    const isHarmless = (path: string) =>
      statsOf(join(this.root, path)) === undefined
        ? !this.listed.has(path) && !this.listed.has(`${path}/`)
        : this.listed.has(path) && !!statsOf(join(this.root, path))?.isFile();
    return !!paths && [...paths].every((path) => !isIgnoreFile(path) && isHarmless(path));
  }

  private dueAt(quietMs: number): number {
    const { news, readAt, restMs } = this;
    if (!news) return this.listedAt + Math.max(restMs, this.folders.fault ? POLL_MS.without : POLL_MS.withEvents);
    const settled = Math.min(news.last + quietMs, news.first + MOST_WAIT_MS);
    // An ignored log that grows all the time must not keep the machine busy.
    return news.urgent ? settled : Math.max(settled, readAt + restMs);
  }

  private pause(ms: number, until: AbortSignal): Promise<void> {
    return new Promise((done) => {
      const end = () => {
        clearTimeout(timer);
        until.removeEventListener('abort', end);
        done();
      };
      const timer = setTimeout(end, ms);
      until.addEventListener('abort', end);
      this.wake = end;
    });
  }

  private hear(file: string): void {
    if (this.settingsFiles.has(file)) this.expectNews();
    const path = pathInside(this.root, file);
    if (path === undefined || isLitterPath(path) || (this.ignored.has(path) && !isIgnoreFile(path))) return;
    if (isCode(path)) this.written.add(path);
    this.hasHeard = true;
    this.expectNews(isCode(path) || this.listed.has(path), path);
  }

  private expectNews(urgent = true, path?: string): void {
    const now = performance.now();
    const news = this.news ?? { first: now, urgent, paths: new Set<string>() };
    const paths = path === undefined ? undefined : news.paths?.add(path);
    this.news = { first: news.first, last: now, urgent: urgent || news.urgent, paths };
    this.wake();
  }

  private cover({ tree, settingsFile }: S): void {
    if (settingsFile) this.settingsFiles = new Set([settingsFile, realPath(settingsFile)]);
    if (!tree) return;
    this.ignored = new Set(tree.ignored);
    this.listed = new Set([...tree.entries.map(({ path }) => path), ...tree.entered]);
    const inner = tree.entered.filter((folder) => !isLitterPath(folder)).map((folder) => resolve(this.root, folder));
    const wanted = [...inner, ...[...this.settingsFiles].map(dirname)];

    const hadFault = this.folders.fault;
    if (this.folders.cover(new Set(wanted))) this.expectNews(false);
    const { fault } = this.folders;
    if (!fault || hadFault) return;
    const remedy = fault === 'ENOSPC' ? ' To have it at once, raise fs.inotify.max_user_watches with sysctl.' : '';
    this.notice(`The system will not watch every folder (${fault}), so a save is noticed a little later.${remedy}`);
  }
}

async function rulesHold(source: Source): Promise<boolean> {
  return (await source.rulesUnchanged?.()) ?? true;
}

function isIgnoreFile(path: string): boolean {
  return basename(path) === '.gitignore';
}

/** A whole turn of the event loop brings in every event that is queued. */
async function queuedEvents(): Promise<void> {
  await setImmediate();
  await setImmediate();
}
