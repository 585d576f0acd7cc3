import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import { TwinrunError } from '../../src/error.ts';
import { shellLine } from '../../src/text/quote.ts';
import { type ConnectOptions, connect, type Link, type Route } from '../../src/transport/index.ts';
import { makeFolder } from './folder.ts';
import { findProgram, type HostEntry } from './ssh-servers.ts';

type SshRoute = Extract<Route, { kind: 'ssh' }>;

/**
 * Gives this test an empty HOME and no agent. The system's ssh ignores HOME, so a wrapper on PATH points it at
 * that HOME's files, and notes each call in `HOME/ssh-calls`.
 */
export function privateHome(config = ''): string {
  const home = makeFolder({ '.ssh/config': config, 'ssh-calls': '' });
  const fallbacks = [
    `Include ${home}/.ssh/config`,
    `UserKnownHostsFile ${home}/.ssh/known_hosts ${home}/.ssh/known_hosts2`,
    `IdentityFile ${home}/.ssh/id_ed25519`,
  ];
  writeFileSync(join(home, 'ssh_config'), `${fallbacks.join('\n')}\n`);
  const ssh = findProgram('ssh');
  if (ssh) {
    const wrapper = `#!/bin/sh\necho "$*" >> ${home}/ssh-calls\nexec ${shellLine([ssh, '-F', join(home, 'ssh_config')])} "$@"\n`;
    vi.stubEnv('PATH', `${makeFolder({ ssh: wrapper })}:${process.env.PATH}`);
  }
  vi.stubEnv('HOME', home);
  vi.stubEnv('SSH_AUTH_SOCK', undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  return home;
}

export function sshRoute({ ssh, ...files }: HostEntry, changes: Partial<SshRoute> = {}): SshRoute {
  return { kind: 'ssh', destination: ssh, ...files, ...changes };
}

/** A link with no terminal, closed when the test ends. */
export async function open(route: Route, script: string, options: Partial<ConnectOptions> = {}): Promise<Link> {
  const quiet = { name: 'box', signal: new AbortController().signal, onStep() {}, onNotice() {} };
  const link = await connect(route, { ...quiet, script, ...options });
  onTestFinished(() => link.close(0));
  return link;
}

/** What a script prints, and the notices given on the way. */
export async function run(route: Route, script = 'echo ok'): Promise<{ output: string; notices: string[] }> {
  const notices: string[] = [];
  const link = await open(route, script, { onNotice: (notice) => notices.push(notice) });
  return { output: await text(link.output), notices };
}

export const OK = { output: 'ok\n', notices: [] };

export async function failure(route: Route, options: Partial<ConnectOptions> = {}): Promise<TwinrunError> {
  const error = await open(route, 'echo ok', options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TwinrunError);
  return error;
}
