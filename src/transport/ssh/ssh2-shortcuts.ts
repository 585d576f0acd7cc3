import type { Socket } from 'node:net';
import type { Client } from 'ssh2';

/** ssh2 has no public way to do what this file does. If these names go, it connects as usual, only slower. */
interface Internals {
  ping?(): void;
  authPK?(username: string, key: unknown, algorithm: unknown, sign?: unknown): void;
  _handlers?: { USERAUTH_PK_OK?(): void };
}

const MOST_NUDGES = 3;

/**
 * ssh2 asks whether a key would do before it signs with it. While `isCheap`, as for a key in memory, it signs at once
 * instead, which the protocol allows and which spares a round trip.
 */
export function signWithoutAsking(client: Client, isCheap: () => boolean): void {
  const protocol = internalsOf(client);
  const [send, sign] = [protocol.authPK?.bind(protocol), protocol._handlers?.USERAUTH_PK_OK];
  if (!send || !sign) return;
  protocol.authPK = (username, key, algorithm, signer) =>
    !signer && isCheap() ? sign() : send(username, key, algorithm, signer);
}

/**
 * After a login sshd sends a few notices, and holds its next packet until they are acknowledged, which TCP puts off
 * for 40 ms unless there is something to send. So each gets a keepalive for an answer. Returns how to stop that.
 */
export function nudge(client: Client, socket: Socket): () => void {
  let left = MOST_NUDGES;
  const send = () => left-- > 0 && internalsOf(client).ping?.();
  socket.on('data', send);
  return () => socket.off('data', send);
}

function internalsOf(client: Client): Internals {
  return (client as { _protocol?: Internals })._protocol ?? {};
}
