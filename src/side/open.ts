import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { basename, resolve } from 'node:path';
import type { Host } from '../config/index.ts';
import { isCacheOrEnvironment, type Tree } from '../project/index.ts';
import { listed, plural } from '../text/words.ts';
import type { Agent } from './agent.ts';
import { envChanges } from './environment.ts';
import type { Job } from './job.ts';
import type { Python } from './protocol.ts';
import { runSetup, setupStamp } from './setup.ts';
import type { Place } from './side.ts';
import { describe, manifestOf, sync } from './sync.ts';

const NO_EDITABLE: Python['editable'] = { roots: [], renamed: {} };

type Found = Omit<Place, 'skew'>;

export async function enterCheckout(agent: Agent, job: Job): Promise<Found> {
  const entered = agent.request('enter', { dir: job.project.root, origins: [] });
  const surveyed = survey(agent, job, undefined, job.config.local.python);
  const [, { python }, tree] = await Promise.all([entered, surveyed, job.tree()]);
  const editable = python?.editable ?? NO_EDITABLE;
  return { root: job.project.root, python, editable, borrowed: false, differing: [], ignored: tree.ignored };
}

/** Syncs the tree, runs `setup` if it is due, and finds the interpreter. `local` is this machine's, if it has one. */
export async function prepareHost(
  agent: Agent,
  job: Job,
  host: Host,
  local: Promise<Python | null>,
  stop?: AbortSignal,
): Promise<Found> {
  const borrowed = host.route.kind === 'process' && !host.setup && host.sync;
  const wanted = borrowed ? await borrowedPython(job, host, local) : host.python;
  const opening = host.sync ? openWorkspace(agent, job, host, stop) : enterUnsynced(agent, job, host, await job.tree());
  // Sent ahead: when nothing has changed, this makes the whole opening one round trip.
  const early = survey(agent, job, host, wanted);
  const opened = await opening;
  const tree = await job.tree();
  const stamp = setupStamp(host, tree);
  let found = await early;
  // An environment that has gone is made again, though nothing else has changed.
  if (host.setup && (opened.setup !== stamp || (!found.python?.hasPytest && job.settings.command === undefined))) {
    const running = runSetup(agent, job, host, stamp);
    agent.closeOn(stop, running);
    await running;
    found = await survey(agent, job, host, wanted);
  } else if (opened.sent && !(wanted && found.python?.hasPytest)) {
    found = await survey(agent, job, host, wanted);
  }
  const [own, theirs] = [found.python?.editable ?? NO_EDITABLE, (await local)?.editable ?? NO_EDITABLE];
  const carried = pathsOf(tree);
  const isExtra = (path: string) =>
    !carried.has(path) && !isCacheOrEnvironment(path) && !/^\.(?:git|twinrun)\b(?![\w.])/.test(path);
  return {
    ...opened,
    python: found.python,
    borrowed,
    editable: { roots: [...new Set([...theirs.roots, ...own.roots])], renamed: { ...own.renamed, ...theirs.renamed } },
    ignored: [...opened.extra, ...found.extra].filter(isExtra),
  };
}

/** Which folder a host's workspace is: its `dir`, or one in its cache for this project, client and host name. */
export function workspaceOf(job: Job, host: Host) {
  const { root } = job.project;
  const id = createHash('sha256').update([hostname(), root, host.name].join('\0')).digest('hex').slice(0, 12);
  return {
    dir: host.dir ?? null,
    cacheName: `${id}/${basename(root)}`,
    origins: host.route.kind === 'process' ? [root] : [],
  };
}

async function openWorkspace(agent: Agent, job: Job, host: Host, stop: AbortSignal | undefined) {
  const onWaiting = () => {
    job.progress.stage(host.name, 'waiting for another twinrun to leave the workspace');
    agent.closeOn(stop, opened);
  };
  // The host checks its files while the tree is still being read here.
  const opened = agent.request('open', workspaceOf(job, host), { onWaiting });
  const tree = await job.tree();
  const manifest = manifestOf(tree);
  const { root, digest, buckets, setup } = await opened;
  job.progress.step(host.name, `workspace ${root}`);
  if (!buckets || digest === manifest.digest) return { root, setup, differing: [], extra: [] };
  job.progress.count(host.name, 'syncing');
  const sent = await sync(agent, tree, manifest, buckets);
  job.progress.stage(host.name, `synced ${plural(sent.files, 'file')}`);
  if (tree.withheld.length > 0) job.progress.step(host.name, `not sent: ${listed(tree.withheld, 20)}`);
  return { root, setup, sent, differing: [], extra: [] };
}

async function enterUnsynced(agent: Agent, job: Job, host: Host, tree: Tree) {
  const entered = await agent.request('enter', { ...workspaceOf(job, host), entries: tree.entries.map(describe) });
  return { ...entered, setup: null, sent: undefined };
}

/** A second process has no environment of its own, so a relative `python` means the one in the user's checkout. */
async function borrowedPython(job: Job, host: Host, local: Promise<Python | null>): Promise<string | undefined> {
  if (!host.python) return (await local)?.executable;
  return /^[^~].*\//.test(host.python) ? resolve(job.project.root, host.python) : host.python;
}

function survey(agent: Agent, job: Job, host: Host | undefined, python: string | undefined) {
  return agent.request('survey', {
    python: python ?? null,
    env: envChanges(job, host),
    searchLogin: !!host && host.route.kind !== 'process',
    needPytest: job.settings.command === undefined,
  });
}

/** Files, and folders as `name/`. */
function pathsOf(tree: Tree): Set<string> {
  const paths = new Set<string>();
  for (const { path } of tree.entries) {
    paths.add(path);
    for (
      let end = path.lastIndexOf('/');
      end > 0 && !paths.has(path.slice(0, end + 1));
      end = path.lastIndexOf('/', end - 1)
    ) {
      paths.add(path.slice(0, end + 1));
    }
  }
  return paths;
}
