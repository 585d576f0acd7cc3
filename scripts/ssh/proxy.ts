import { appendFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { listen } from './listen.ts';
import type { HostEntry, SshServer } from './server.ts';

type Direction = 'up' | 'down';

export interface TcpProxy {
  port: number;
  /** The server's hosts.json entry, by way of this proxy. */
  host: HostEntry;
  /** Bytes to the server and from it. A round trip is the client speaking again after the server has. */
  counts: Record<Direction | 'roundTrips', number>;
  /** Drops the open connections. New ones work. */
  cut(): void;
  /** Cuts once, after this many more bytes have gone in that direction. */
  cutAfter(bytes: number, direction?: Direction): void;
  /** Passes nothing on, not even a close, until `thaw`. */
  freeze(): void;
  thaw(): void;
  stop(): Promise<void>;
}

/** A loopback link to `server` that can be slow or fail. `delayMs` is added each way. */
export async function startProxy(server: SshServer, { delayMs = 0 } = {}): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  const counts = { up: 0, down: 0, roundTrips: 0 };
  const allowed = { up: Infinity, down: Infinity };
  let held: (() => void)[] | undefined;

  function cut() {
    for (const socket of sockets) socket.destroy();
  }

  function pass(action: () => void) {
    const unlessFrozen = () => (held ? held.push(action) : action());
    if (delayMs > 0) setTimeout(unlessFrozen, delayMs);
    else unlessFrozen();
  }

  function forward(from: Socket, to: Socket, direction: Direction, turn: { last?: Direction }) {
    sockets.add(from);
    from.on('error', () => {}).on('end', () => pass(() => to.end()));
    from.on('close', () => {
      sockets.delete(from);
      pass(() => to.destroySoon());
    });
    to.on('drain', () => from.resume());
    from.on('data', (chunk: Buffer) => {
      if (direction === 'up' && turn.last !== 'up') counts.roundTrips += 1;
      if (direction === 'up') turn.last = 'up';
      if (held) from.pause();
      pass(() => {
        if (direction === 'down') turn.last = 'down';
        const part = chunk.subarray(0, Math.min(chunk.length, allowed[direction]));
        counts[direction] += part.length;
        allowed[direction] -= part.length;
        if (!to.write(part)) from.pause();
        if (allowed[direction] > 0) return;
        allowed[direction] = Infinity;
        cut();
      });
    });
  }

  const options = { noDelay: true, allowHalfOpen: true };
  const listener = await listen((client) => {
    const upstream = connect({ ...options, host: '127.0.0.1', port: server.port });
    const turn = {};
    forward(client, upstream, 'up', turn);
    forward(upstream, client, 'down', turn);
  }, options);
  const { port } = listener;
  appendFileSync(server.host.knownHostsFile, `[127.0.0.1]:${port} ${server.hostKey}\n`);

  return {
    port,
    host: { ...server.host, ssh: `${server.user}@127.0.0.1:${port}` },
    counts,
    cut,
    cutAfter(bytes, direction = 'up') {
      allowed[direction] = bytes;
    },
    freeze() {
      held ??= [];
    },
    thaw() {
      const actions = held ?? [];
      held = undefined;
      for (const socket of sockets) socket.resume();
      for (const action of actions) action();
    },
    async stop() {
      cut();
      await listener.stop();
    },
  };
}
