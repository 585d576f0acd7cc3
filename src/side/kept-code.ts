import { createHmac, randomBytes } from 'node:crypto';
import { join, posix } from 'node:path';
import type { Host } from '../config/index.ts';
import { orNothing } from '../error.ts';
import { readSmallFile } from '../files.ts';
import { replaceFile, STATE_FOLDER } from '../project/index.ts';
import { type KeptCode, usualCode } from './launch.ts';
import { workspaceOf } from './workspace-name.ts';

const FILE = 'agent.bytecode';

/**
 * A side keeps the compiled agent in a folder that twinrun has there anyway, so `clean` removes it and a new version
 * takes its place. Only that side can know the file's hash, so it signs the file with a seal, which it never stores.
 * The seal comes from the source, the side's name and a key that stays here.
 */
export function keptCode(root: string, host: Host | undefined): KeptCode {
  const isHere = !host || host.route.kind === 'process';
  const seal = createHmac('sha256', keyOf(root))
    .update(`${isHere ? '' : host.name}\0`)
    .update(usualCode())
    .digest('hex');
  if (isHere) return { seal, place: join(root, STATE_FOLDER, FILE) };
  if (!host.sync) return { seal, place: '' };
  const { dir, cacheName } = workspaceOf(root, host);
  const workspace = dir ? dir.replace(/^~(?=\/|$)/, '.') : `twinrun/${cacheName}`;
  return { seal, place: posix.join(workspace, '.twinrun-workspace', FILE), inCache: !dir };
}

function keyOf(root: string): string {
  const file = join(root, STATE_FOLDER, 'agent.key');
  const stored = readSmallFile(file);
  if (stored?.length === 64) return stored;
  const key = randomBytes(32).toString('hex');
  orNothing(() => replaceFile(file, key));
  return key;
}
