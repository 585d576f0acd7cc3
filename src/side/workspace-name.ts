import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Host } from '../config/index.ts';
import { orNothing } from '../error.ts';
import { readSmallFile } from '../files.ts';
import { sha256 } from '../text/sha256.ts';
import type { Folder } from './protocol.ts';

/** Which folder a host's workspace is: its `dir`, or one in its cache for this project, client and host name. */
export function workspaceOf(root: string, host: Host): Folder {
  const kept = join(homedir(), 'Library/Application Support/twinrun/client-name');
  const client = process.platform === 'darwin' ? firstName(kept, hostname()) : hostname();
  const id = sha256([client, root, host.name].join('\0')).slice(0, 12);
  return {
    dir: host.dir ?? null,
    cacheName: `${id}/${basename(root)}`,
    origins: host.route.kind === 'process' ? [root] : [],
  };
}

/** A Mac's name changes with the network, which would orphan its workspaces, so the first one is kept in `file`. */
export function firstName(file: string, name: string): string {
  // It may be there already, or impossible to keep.
  orNothing(() => mkdirSync(dirname(file), { recursive: true }));
  orNothing(() => writeFileSync(file, name, { flag: 'wx' }));
  return readSmallFile(file) || name;
}
