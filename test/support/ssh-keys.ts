import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { makeFolder } from './folder.ts';
import type { SshServer } from './ssh-servers.ts';

/** Makes `path` and `path.pub` with ssh-keygen: ed25519 with no passphrase, unless `flags` say otherwise. */
export function keygen(path: string, ...flags: string[]): string {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-a', '1', '-C', '', ...flags, '-f', path]);
  return path;
}

export function publicKeyOf(path: string): string {
  return readFileSync(`${path}.pub`, 'utf8').trim();
}

export function authorize(server: SshServer, path: string): string {
  appendFileSync(server.authorizedKeysFile, `${publicKeyOf(path)}\n`);
  return path;
}

/** Writes `path-cert.pub`. */
export function certify(authority: string, path: string, principal: string, ...flags: string[]): void {
  execFileSync('ssh-keygen', ['-q', '-s', authority, '-I', 'test', '-n', principal, ...flags, `${path}.pub`]);
}

/** A real ssh-agent that holds these keys, as this test's SSH_AUTH_SOCK. */
export async function startAgent(...keys: string[]): Promise<void> {
  const socket = join(makeFolder(), 'agent');
  const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void agent.kill());
  await once(agent.stdout, 'data');
  vi.stubEnv('SSH_AUTH_SOCK', socket);
  execFileSync('ssh-add', ['-q', ...keys], { stdio: 'pipe' });
}
