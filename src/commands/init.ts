import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { sideError } from '../compare/index.ts';
import { type Config, hostEntries, loadConfig, selectHosts } from '../config/index.ts';
import { badInput, messageOf } from '../error.ts';
import { pathInside, statsOf } from '../files.ts';
import { makeResult } from '../result/index.ts';
import { commandLine } from './command-line.ts';
import type { Context, Output } from './context.ts';
import { withSession } from './session.ts';
import { configFile } from './settings.ts';

/** Connects to nothing: `doctor` does that. */
export default async function init(context: Context): Promise<Output<'wrote' | 'next'>> {
  const { options, cwd } = context;
  const { root } = await context.project();
  const file = configFile(context) ?? join(root, 'hosts.json');
  const earlier = statsOf(file) ? undefined : loadConfig({ root, env: context.env });
  const unconfigured = { local: { env: {} }, hosts: [], include: [], exclude: [] };
  const named = await selectHosts(unconfigured, options.host);
  const hosts = hostEntries(named);
  if (!earlier) {
    const edit = 'Edit it, or remove it and run twinrun init again.';
    const hint = options.host.length > 0 ? `Put this under "hosts" in it:\n${asEntries(hosts)}` : edit;
    throw badInput('config-exists', `${file} already exists, and was left as it is.`, hint);
  }

  const python = await localPython({ ...context, config: earlier }, root);
  write(file, `${JSON.stringify({ ...(python && { local: { python } }), hosts }, null, 2)}\n`);
  const next = commandLine('doctor', context, { host: [] });
  const remote = Object.values(hosts).some(({ ssh }) => ssh);
  const lines = [
    `Wrote ${relative(cwd, file)}`,
    `  python: ${python ?? 'none with pytest was found; activate the environment, or set "local": { "python": … }'}`,
    `  hosts:  ${Object.keys(hosts).join(', ')}`,
    ...(remote ? [] : [`To add a server, put this under "hosts":\n${asEntries({ server: { ssh: 'user@host' } })}`]),
    'If a host has no pytest, add "mirror": true to its entry. twinrun then gives it your packages.',
    ...(earlier.file && !options.config ? [`In this project, the new file takes the place of ${earlier.file}`] : []),
    `next: ${next}`,
  ];
  return { result: makeResult('init', 'pass', { wrote: file, next }), text: () => `${lines.join('\n')}\n` };
}

function asEntries(hosts: object): string {
  return JSON.stringify(hosts, null, 2).slice(2, -2);
}

/** The interpreter that a run would use, from the project root where it lies inside it. */
function localPython(context: Context & { config: Config }, root: string) {
  return withSession(context, async ({ sides }): Promise<string | undefined> => {
    const side = await sides.local().catch((error) => {
      if (sideError(error).code !== 'python-missing') throw error;
    });
    if (!side?.python?.hasPytest) return undefined;
    return pathInside(root, side.python.executable) ?? side.python.executable;
  });
}

function write(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    const hint = 'Check the folder and its permissions, or name another file with --config.';
    throw badInput('config-unwritable', `Cannot write ${file}: ${messageOf(error)}.`, hint, error);
  }
}
