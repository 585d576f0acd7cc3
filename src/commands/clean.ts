import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import { sideError } from '../compare/index.ts';
import { type Host, SECOND, selectHosts } from '../config/index.ts';
import { orNothing } from '../error.ts';
import { groupBy } from '../group-by.ts';
import { STATE_FOLDER } from '../project/index.ts';
import { asProblem, makeResult, type SideResult, worstVerdict } from '../result/index.ts';
import { type Job, LOCAL, type Sides } from '../side/index.ts';
import { listed, plural } from '../text/words.ts';
import { commandLine } from './command-line.ts';
import type { Context, Output } from './context.ts';
import { readMirrors, writeMirrors } from './remembered-mirrors.ts';
import { endedRuns, removeState } from './runs.ts';
import { withSession } from './session.ts';
import { readResult } from './stored-run.ts';

const AT_ONCE = 8;

export default function clean(context: Context): Promise<Output<'removed'>> {
  const named = context.options.host;
  return withSession(context, async ({ job, sides }) => {
    // The second process may have been used before any host was configured.
    const names = named.length > 0 ? named : [...job.config.hosts.map(({ name }) => name), SECOND];
    const others = names.filter((name) => name !== LOCAL);
    const hosts = others.length > 0 ? await selectHosts(job.config, others) : [];
    // Without a Python here, there is nothing to sweep.
    await sides.sweepHere().catch(sideError);
    const slot = pLimit(AT_ONCE);
    const cleaned = await Promise.all(hosts.map((host) => slot(() => cleanHost(sides, host))));
    const left = unlistedHosts(job).filter(({ name }) => !names.includes(name));
    const mirrors = readMirrors(job.project).filter(({ name }) => !names.includes(name));
    const { removed, running, left: ownFiles } = removeState(job.project);
    writeMirrors(job.project, mirrors);
    const rest = ` and the rest of ${STATE_FOLDER}${mirrors.length > 0 ? ', but for its list of mirrors' : ''}`;
    const kept = running > 0 ? `; kept ${plural(running, 'run')} in progress` : rest;
    const lines = [...cleaned.map(({ line }) => line), `local: removed ${plural(removed, 'run')}${kept}`];
    const foreign = [
      ...cleaned.flatMap(({ side, kept = [] }) => kept.map((path) => ({ host: side.name, path }))),
      ...ownFiles.map((path) => ({ host: LOCAL, path })),
    ];
    for (const group of groupBy(foreign, ({ host }) => host)) {
      const paths = group.map(({ path }) => path);
      lines.push(`${group[0].host}: left what twinrun did not make, or was changed since: ${listed(paths, 10)}`);
    }
    lines.push(...new Set(left.map((side) => adviceFor(side, job, context))));
    const verdict = worstVerdict(['pass', ...cleaned.flatMap(({ error }) => error?.verdict ?? [])]);
    const error = asProblem(cleaned.find(({ error }) => error?.verdict === verdict)?.error);
    const workspaces = cleaned.flatMap(({ side }) => (side.workspace ? { host: side.name, path: side.workspace } : []));
    const parts = {
      error,
      sides: cleaned.map(({ side }) => side),
      removed: { workspaces, runs: removed, kept: running, ...(foreign.length > 0 && { left: foreign }) },
    };
    const result = makeResult('clean', verdict, parts);
    return { result, text: () => lines.map((line) => `${line}\n`).join('') };
  });
}

/** The hosts on which stored runs made a workspace, and that this config does not have. */
function unlistedHosts({ project, config }: Job): SideResult[] {
  const sides = endedRuns(project).flatMap((folder) => orNothing(() => readResult(folder))?.sides ?? []);
  const known = [LOCAL, SECOND, ...config.hosts.map(({ name }) => name)];
  return sides.filter(({ name, workspace, synced }) => workspace && synced !== false && !known.includes(name));
}

/** Without its entry, -H would take a host's name for the address of some machine. */
function adviceFor({ name, config }: SideResult, job: Job, context: Context): string {
  const isThisConfig = config === job.config.file;
  const wasRemoved = config !== undefined && (isThisConfig || !existsSync(config));
  const line = commandLine('clean', context, { host: [name], ...(!isThisConfig && { config }) });
  return `${name}: not in hosts.json, so not cleaned. To do that${wasRemoved ? ', put its entry back' : ''}: ${line}`;
}

/** The side's `workspace` is set only if twinrun's files were removed from it. */
async function cleanHost(sides: Sides, host: Host) {
  const side: SideResult = { name: host.name, receipt: null, exitCode: null, counts: {}, error: null };
  if (!host.sync) return { side, line: `${host.name}: left alone, as it has "sync": false` };
  try {
    const { root, removed, kept } = await sides.clean(host);
    const line = `${host.name}: removed ${kept.length > 0 ? `twinrun's files from ${root}` : root}`;
    if (removed) return { side: { ...side, workspace: root }, line, kept: kept.map((name) => `${root}/${name}`) };
    return { side, line: `${host.name}: no workspace of twinrun's${host.dir ? ` at ${root}` : ''}` };
  } catch (thrown) {
    const error = sideError(thrown);
    return { side: { ...side, error: asProblem(error) }, line: `${host.name}: not cleaned (${error.code})`, error };
  }
}
