import type { Socket } from 'node:net';
import type { Client } from 'ssh2';

/** ssh2 has no public way to do what this file does. If these names go, it connects as usual, only slower. */
interface Internals {
  ping?(): void;
  authPK?(username: string, key: unknown, algorithm: unknown, sign?: unknown): void;
  _handlers?: {
    USERAUTH_PK_OK?(): void;
    EXT_INFO?(...args: unknown[]): void;
    SERVICE_ACCEPT?(protocol: unknown, name: string): void;
  };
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
 * ssh2 asks for the login service, and waits for a yes. A host that lists its kinds of signature, as it does right after
 * the handshake, has said all that a login needs. So the first offer follows at once, which spares a round trip.
 */
export function offerWithoutWaiting(client: Client): void {
  const protocol = internalsOf(client);
  const handlers = protocol._handlers;
  const [note, begin] = [handlers?.EXT_INFO, handlers?.SERVICE_ACCEPT];
  if (!handlers || !note || !begin) return;
  let isAsked = false;
  client.once('handshake', () => {
    isAsked = true;
  });
  const beginOnce = () => {
    if (isAsked) begin(protocol, 'ssh-userauth');
    isAsked = false;
  };
  handlers.SERVICE_ACCEPT = beginOnce;
  handlers.EXT_INFO = (...args) => {
    note(...args);
    beginOnce();
  };
}

/** ssh2 writes a packet in three pieces, and each would travel alone. This sends all of one tick together. */
export function gatherWrites(socket: Socket): void {
  const write = socket.write.bind(socket);
  socket.write = (...args: unknown[]) => {
    socket.cork();
    process.nextTick(() => socket.uncork());
    return Reflect.apply(write, undefined, args);
  };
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
