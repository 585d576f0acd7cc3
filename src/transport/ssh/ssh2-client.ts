import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { runAttempt } from '../attempt.ts';
import type { ConnectOptions, Link } from '../link.ts';
import { checkReach, connectionFailed, connectionRefused, connectionTimeout, hostNotFound } from './failures.ts';
import type { KeyFile } from './key-files.ts';
import type { HostRecord } from './known-hosts.ts';
import { CONNECT_SECONDS, DEFAULT_PORT, type Target } from './target.ts';

export interface Credentials {
  keyFiles: KeyFile[];
  records: HostRecord[];
}

/** Throws NeedsOpenSsh if the host turns out to need the system's ssh. */
export function connectSsh2(
  target: Target,
  known: Credentials,
  canSwitch: boolean,
  options: ConnectOptions,
): Promise<Link> {
  const { onStep, onNotice } = options;
  return runAttempt(options, { seconds: CONNECT_SECONDS, check: checkReach(target) }, async (attempt) => {
    let call = dial(target, onStep);
    try {
      // The first packet leaves before ssh2 is loaded, which blocks for about as long as a round trip takes.
      await setImmediate();
      const [{ runSession }, { openKeyring }, { Login }, { acceptNewKey }] = await Promise.all([
        import('./ssh2-session.ts'),
        import('./identities.ts'),
        import('./login.ts'),
        import('./host-key.ts'),
      ]);
      const keyring = await openKeyring(target, known.keyFiles, attempt, onStep);
      const login = new Login({ target, keyring, attempt, canSwitch, onStep });
      let { records } = known;
      let askedAboutKey = false;
      for (;;) {
        await attempt.race(call.connected);
        if (!call.socket.writable) throw connectionFailed(target, 'it closed the connection.');
        const end = await attempt.race(runSession(call.socket, { target, records, login, attempt, options }));
        if ('link' in end) return end.link;
        // Hanging up first means that the host's login timer cannot run out while the user checks a fingerprint.
        call.socket.destroy();
        if ('untrustedKey' in end) {
          const asking = askedAboutKey ? { ...attempt, withTerminal: undefined } : attempt;
          records = [...records, await acceptNewKey(target, end.untrustedKey, asking, onNotice)];
          askedAboutKey = true;
        }
        call = dial(target, onStep);
      }
    } catch (error) {
      call.socket.destroy();
      throw error;
    }
  });
}

/** twinrun owns the socket, because ssh2 cannot let go of a frozen one. */
function dial(target: Target, onStep: (step: string) => void): { socket: Socket; connected: Promise<unknown> } {
  const { host, port = DEFAULT_PORT } = target;
  const address = `${host} port ${port}`;
  onStep(`connecting to ${address} with ssh2`);
  const socket = connect({ host, port, noDelay: true }).on('error', () => {});
  const connected = once(socket, 'connect').catch(
    (error: NodeJS.ErrnoException & { errors?: NodeJS.ErrnoException[] }) => {
      // A name with several addresses fails with one error for each.
      const errors = error.errors ?? [error];
      const detail = errors.map(({ message }) => message).join('\n');
      if (error.syscall === 'getaddrinfo') throw hostNotFound(target, host);
      if (errors.some(({ code }) => code === 'ECONNREFUSED')) throw connectionRefused(target, address);
      throw error.code === 'ETIMEDOUT' ? connectionTimeout(target, detail) : connectionFailed(target, detail, error);
    },
  );
  connected.catch(() => {});
  return { socket, connected };
}
