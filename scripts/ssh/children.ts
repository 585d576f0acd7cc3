import { type ChildProcess, execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The processes that one server started. */
export function trackChildren() {
  const running = new Map<ChildProcess, Promise<unknown>>();
  return {
    add(child: ChildProcess): void {
      const ended = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
      running.set(child, ended);
      void ended.then(() => running.delete(child));
    },
    /** Kills those still running, with their descendants: a login has a session of its own. */
    async stop(): Promise<void> {
      for (const pid of withDescendants([...running.keys()].flatMap((child) => child.pid ?? []))) {
        try {
          process.kill(pid, 'SIGKILL');
        } catch {
          // It ended by itself in the meantime.
        }
      }
      await Promise.all(running.values());
    },
  };
}

/** A program's absolute path. Servers live in sbin, which a user's PATH often lacks. */
export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/local/sbin', '/usr/lib/dropbear'];
  return folders.map((folder) => join(folder, name)).find((path) => path.startsWith('/') && existsSync(path));
}

export function requireProgram(name: string): string {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is not installed.`);
  return path;
}

function withDescendants(roots: number[]): Set<number> {
  const found = new Set(roots);
  if (found.size === 0) return found;
  const rows = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/).map(Number));
  for (const parent of found) {
    for (const [pid, ppid] of rows) if (pid && ppid === parent) found.add(pid);
  }
  return found;
}
