import { execFile } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { badInput } from '../../error.ts';
import { shellLine } from '../../text/quote.ts';
import { saying } from '../far-text.ts';
import { sshArguments, type Target } from './target.ts';

/** What `ssh -G` prints: the values of each keyword, which is in lower case. */
export type SshConfig = Map<string, string[]>;

const QUERY_MS = 30_000;

export function hasSystemSsh(): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => canExecute(join(folder, 'ssh')));
}

export function canExecute(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Asks ssh what it would do for this host. */
export async function readSshConfig(target: Target, signal: AbortSignal): Promise<SshConfig> {
  const args = ['-T', '-G', ...sshArguments(target)];
  const { ok, stdout, stderr } = await readOutput('ssh', args, signal);
  if (!ok) {
    const message = `ssh cannot read its configuration for host "${target.name}"${saying(stderr)}`;
    throw badInput('bad-ssh-config', message, `Correct it until this works: ${shellLine(['ssh', ...args])}`);
  }
  const config: SshConfig = new Map();
  for (const [, keyword = '', value = ''] of stdout.matchAll(/^(\S+) (.*)$/gm)) {
    config.set(keyword.toLowerCase(), [...(config.get(keyword.toLowerCase()) ?? []), value]);
  }
  return config;
}

/** Not through execa, which takes longer to load than these programs take to run. */
export function readOutput(program: string, args: string[], signal: AbortSignal) {
  return new Promise<{ ok: boolean; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(program, args, { signal, timeout: QUERY_MS }, (error, stdout, stderr) => {
      resolve({ ok: !error, stdout, stderr });
    });
    child.stdin?.on('error', () => {}).end();
  });
}
