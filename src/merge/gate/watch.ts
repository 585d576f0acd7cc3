import { join, resolve } from 'node:path';
import { ownOutputTest, realPathInside, statsOf } from '../../files.ts';
import { type Entry, isCode, readTree, reportPaths, type Tree } from '../../project/index.ts';
import type { Job, Side } from '../../side/index.ts';
import { oneLine } from '../../text/printable.ts';
import { asInGit, readGitView } from './git-view.ts';
import { codeBehind, linksOut } from './links.ts';
import { ANY_CONTENT, type Source } from './schema.ts';
import { type Hashes, hashesOf, isReceipt, shortHash, sourceEntries } from './source.ts';
import { fileSystemTime, readLedger, updateLedger } from './store.ts';

/** What a run did to the checkout. */
export interface WatchedSource extends Pick<Source, 'changed' | 'omitted' | 'unwatched' | 'links'> {
  /** The source as it was when the run began, and as git would store it. */
  entries: Entry[];
  /** The tests' output, of this run or an earlier one: a short hash, or `ANY_CONTENT`. */
  created: Hashes;
}

const TEST_CODE = /(?:^|\/)(?:test_[^/]*|[^/]*_test|conftest)\.py$/;
const REPORT = /(?:^|\/)(?:junit[^/]*\.xml|coverage\.(?:xml|json|lcov)|[^/]*\.log)$/;

/**
 * Notes the source before a run, and gives the function that tells afterwards what became of it.
 * `own` are twinrun's inputs and outputs; `isKnown` tells the files that tests are known to write.
 */
export async function watchSource(
  job: Job,
  own: string[],
  isKnown = (_path: string) => false,
): Promise<(sides: Side[]) => Promise<WatchedSource>> {
  const { project, config } = job;
  const { root } = project;
  const began = fileSystemTime(project);
  const ledger = readLedger(project);
  const left = new Map(ledger.created);
  const omit = [...own, ...Object.keys(ledger.receipts).filter(isReceipt)];
  // What `include` adds is ignored by git, and so is not on the verifier's checkout.
  const read = () => readTree(project, { include: [], exclude: config.exclude, omit });
  const [first, view] = await Promise.all([config.include.length > 0 ? read() : job.tree(), readGitView(project)]);
  const before = sourceEntries(first).map((entry) => ({ entry, stored: asInGit(entry, first, view) }));
  const links = linksOut(root, sourceEntries(first)).map((link) => [link.normalize(), codeBehind(root, link)]);

  const reports = reportPaths(job.settings.args).map((path) =>
    realPathInside(root, resolve(root, project.subfolder, path)),
  );
  const isTracked = (path: string) => view.tracked.has(path.normalize());
  const isAsLeft = (path: string, hash: string) => left.get(path) === hash && !isTracked(path);
  const testsMayWrite = (path: string) =>
    !isCode(path) &&
    (left.has(path) || isKnown(path) || reports.includes(path) || (project.git ? !isTracked(path) : REPORT.test(path)));

  return async (sides) => {
    const [last, onHosts] = await Promise.all([read(), Promise.all(sides.map((side) => side.changedFiles()))]);
    const { ownFiles, touched } = ownAndTouched(root, last, began);
    const omitted = new Set([...omit.flatMap((file) => realPathInside(root, file) ?? []), ...ownFiles]);
    const after = hashesOf(sourceEntries(last).filter(({ path }) => !omitted.has(path)));
    const source = new Map<string, Entry>();
    const changed: string[] = [];
    for (const { entry, stored } of before.filter(({ entry }) => !omitted.has(entry.path))) {
      const { path } = entry;
      const [was, is] = [shortHash(entry), after.get(path)];
      const written = is !== was || touched.has(path);
      // Code that this run found and did not write again may have been imported, whoever made it.
      if (isAsLeft(path, was) && (written || !isCode(path))) continue;
      if (written && is && testsMayWrite(path)) continue;
      source.set(path, stored);
      // Code that was edited and put back may have been imported in between.
      if (isCode(path) ? written : is !== was) changed.push(path);
    }
    const created: Hashes = new Map();
    for (const [path, hash] of [...after].filter(([path]) => !source.has(path))) {
      if (TEST_CODE.test(path)) changed.push(path);
      else created.set(path, isCode(path) || (isAsLeft(path, hash) && !touched.has(path)) ? hash : ANY_CONTENT);
    }
    updateLedger(project, { created: [...after].filter(([path, hash]) => created.has(path) || isAsLeft(path, hash)) });
    const remote = sides.flatMap(({ name }, index) =>
      (onHosts[index] ?? [])
        .filter(({ path }) => source.has(path) && !changed.includes(path) && !testsMayWrite(path))
        .flatMap(({ path, intact }) => (isCode(path) || !intact ? `${path} (on ${name})` : [])),
    );
    return {
      entries: [...source.values()],
      changed: [...changed, ...remote].map(oneLine),
      created,
      omitted: [...omitted].sort(),
      unwatched: sides.filter((_, index) => !onHosts[index]).map(({ name }) => name),
      links: Object.fromEntries(links.filter(([, digest]) => digest)),
    };
  };
}

/** Which files are receipts or twinrun's redirected output, and which others were written since `began`. */
function ownAndTouched(root: string, { entries }: Tree, began: number) {
  const isOwnOutput = ownOutputTest();
  const ownFiles: string[] = [];
  const touched = new Set<string>();
  for (const { path } of entries) {
    const stats = statsOf(join(root, path));
    if (isOwnOutput(stats) || (/receipt.*\.json$/i.test(path) && isReceipt(join(root, path)))) ownFiles.push(path);
    // An mtime can be put back; a ctime cannot.
    else if (stats && stats.ctimeMs > began) touched.add(path);
  }
  return { ownFiles, touched };
}
