import { badInput, interrupted } from '../../error.ts';
import { runProgram } from '../../programs.ts';
import { shellLine } from '../../text/quote.ts';
import { saying } from '../far-text.ts';
import { sshArguments, type Target } from './target.ts';

/** What `ssh -G` prints: the values of each keyword, which is in lower case. */
export type SshConfig = Map<string, string[]>;

const QUERY_MS = 30_000;

/** Asks ssh what it would do for this host. */
export async function readSshConfig(target: Target, signal?: AbortSignal, flags: string[] = []): Promise<SshConfig> {
  const args = ['-T', '-G', ...flags, ...sshArguments(target)];
  const { failed, stdout, stderr } = await query('ssh', args, signal);
  if (failed) {
    const message = `ssh cannot read its configuration for host "${target.name}"${saying(stderr)}`;
    throw badInput('bad-ssh-config', message, `Correct it until this works: ${shellLine(['ssh', ...args])}`);
  }
  const config: SshConfig = new Map();
  for (const [, keyword = '', value = ''] of stdout.matchAll(/^(\S+) (.*)$/gm)) {
    config.set(keyword.toLowerCase(), [...(config.get(keyword.toLowerCase()) ?? []), value]);
  }
  return config;
}

/** The types of the keys in the user's agent. */
export async function agentKeyTypes(signal: AbortSignal): Promise<string[]> {
  const { failed, stdout } = await query('ssh-add', ['-L'], signal);
  return failed ? [] : (stdout.match(/^\S+/gm) ?? []);
}

async function query(program: string, args: string[], signal: AbortSignal | undefined) {
  const { exitCode, stdout, stderr } = await runProgram(program, args, { signal, timeout: QUERY_MS });
  if (signal?.aborted) throw interrupted();
  return { failed: exitCode !== 0, stdout, stderr };
}
