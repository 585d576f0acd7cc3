import { once } from 'node:events';
import { type AddressInfo, createServer, type ServerOpts, type Socket } from 'node:net';

export interface Listener {
  port: number;
  connections(): number;
  /** Stops listening and drops every connection. */
  stop(): Promise<void>;
}

/** Listens on a free port of 127.0.0.1. */
export async function listen(onSocket: (socket: Socket) => void, options: ServerOpts = {}): Promise<Listener> {
  const sockets = new Set<Socket>();
  let connections = 0;
  const server = createServer(options, (socket) => {
    connections += 1;
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    onSocket(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    connections: () => connections,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
