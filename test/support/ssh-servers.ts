import { onTestFinished } from 'vitest';
import {
  canStartDropbear,
  findProgram,
  type ServerOptions,
  type SshServer,
  startDropbear,
  startOpenSsh,
  startSsh2Server,
} from '../../scripts/ssh/index.ts';

export * from '../../scripts/ssh/index.ts';

/** Where everything is required, a test runs although its program is missing, and so fails. */
const requireAll = process.env.TWINRUN_TEST_REQUIRE_ALL === '1';

/** Whether to run a test that needs these programs: `test.runIf(has('fish'))`. */
export function has(...programs: string[]): boolean {
  return requireAll || programs.every((name) => findProgram(name));
}

export const available = {
  ssh2: true,
  openssh: has('sshd', 'ssh', 'ssh-keygen'),
  dropbear: requireAll || canStartDropbear(),
};

/** For `describe.each`; skip those that are not `available`. */
export const SERVERS: { name: string; available: boolean; start(options?: ServerOptions): Promise<SshServer> }[] = [
  { name: 'ssh2', available: available.ssh2, start: startSsh2Server },
  { name: 'OpenSSH', available: available.openssh, start: startOpenSsh },
  { name: 'Dropbear', available: available.dropbear, start: startDropbear },
];

/** Stops a server or proxy when the test ends: `await forTest(startOpenSsh())`. */
export async function forTest<T extends { stop(): Promise<void> }>(starting: Promise<T>): Promise<T> {
  const started = await starting;
  onTestFinished(() => started.stop());
  return started;
}
