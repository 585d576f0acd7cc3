import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { badInput, messageOf, TwinrunError } from '../error.ts';
import { statsOf, withHome } from '../files.ts';
import { decodeText } from '../text/decode.ts';
import type { Config, Host } from './host.ts';
import { parseJsonc } from './jsonc.ts';
import type { HostSettings } from './schema.ts';
import { validate } from './validate.ts';

const LARGEST_FILE = 1024 * 1024;

/** Reads `file`, else the project's hosts.json, else the user's. With none, the configuration is empty. */
export function loadConfig(place: { file?: string; root?: string; env?: NodeJS.ProcessEnv }): Config {
  const { file: given, root, env = process.env } = place;
  // A dangling link counts as there, so that it is reported and not passed over.
  const usual = [...(root ? [join(root, 'hosts.json')] : []), userFile(env)];
  const file = given === undefined ? usual.find(statsOf) : resolve(withHome(given));
  if (!file) return { local: { env: {} }, hosts: [], include: [], exclude: [] };
  try {
    return parseConfig(file, read(file));
  } catch (error) {
    throw (error instanceof TwinrunError ? error : unreadable(file, error)).about(basename(file));
  }
}

/** `name` is what errors call the text. */
export function parseConfig(file: string, text: string, name = file): Config {
  const { local = {}, hosts = {}, include = [], exclude = [], notProved } = validate(parseJsonc(text, name));
  return {
    file,
    local: { ...local, env: asStrings(local.env) },
    hosts: Object.entries(hosts).map(([name, settings]) => ({ ...toHost(name, settings, dirname(file)), file })),
    include,
    exclude,
    notProved,
  };
}

/** Fills in the defaults. Relative key files start at `folder`. */
export function toHost(name: string, settings: HostSettings, folder = '.'): Host {
  const { ssh, exec, client, identityFile, knownHostsFile, sync = true, cleanEnv = false, ...rest } = settings;
  const located = (path: string | undefined) => path && resolve(folder, withHome(path));
  const host = { ...rest, name, sync, cleanEnv, env: asStrings(settings.env) };
  if (exec) return { ...host, route: { kind: 'exec', argv: exec } };
  if (!ssh) return { ...host, route: { kind: 'process' }, env: likeAServer(host.env) };
  const files = { identityFile: located(identityFile), knownHostsFile: located(knownHostsFile) };
  return { ...host, route: { kind: 'ssh', destination: ssh, client, ...files } };
}

function userFile(env: NodeJS.ProcessEnv): string {
  const folder = env.XDG_CONFIG_HOME;
  return join(folder && isAbsolute(folder) ? folder : join(env.HOME || homedir(), '.config'), 'twinrun', 'hosts.json');
}

function read(file: string): string {
  const stats = statSync(file);
  if (stats.isDirectory()) throw new Error('it is a folder');
  if (stats.size > LARGEST_FILE) throw new Error('it is over 1 MB, too large for a hosts.json');
  return decodeText(readFileSync(file));
}

function unreadable(file: string, error: unknown): TwinrunError {
  if ((error as NodeJS.ErrnoException).code === 'ENOENT') {
    const hint = 'Check the path, or run `twinrun init` to write a hosts.json.';
    return badInput('config-not-found', `${file} does not exist.`, hint, error);
  }
  const hint = 'Check the file and its permissions, or name another with --config.';
  return badInput('config-unreadable', `Cannot read ${file}: ${messageOf(error)}.`, hint, error);
}

function asStrings(env: HostSettings['env'] = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)]));
}

/** LC_ALL would override any other locale variable that the user set; an empty one overrides nothing. */
function likeAServer(env: Record<string, string>): Record<string, string> {
  const setsLocale = Object.keys(env).some((name) => name === 'LANG' || name.startsWith('LC_'));
  return { TZ: 'UTC', LC_ALL: setsLocale ? '' : 'C.UTF-8', ...env };
}
