import { spawn } from 'node:child_process';
import { trackChildren } from './children.ts';
import { listen } from './listen.ts';
import { describeServer, type Site, type SshServer } from './server.ts';

/**
 * Starts a server program for each connection, as inetd does: no race for a port, and no daemon to outlive a crash.
 * This process accepts the connections, so a client must not be run with `spawnSync`.
 */
export async function serveEachConnection(
  site: Site,
  user: string,
  program: string,
  args: string[],
): Promise<SshServer> {
  const children = trackChildren();
  const listener = await listen(
    (socket) => {
      const env = { PATH: process.env.PATH };
      children.add(spawn(program, args, { stdio: [socket, socket, 'ignore'], detached: true, env }));
      socket.destroy();
    },
    { pauseOnConnect: true },
  );
  return describeServer(site, user, listener, children.stop);
}
