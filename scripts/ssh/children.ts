import { type ChildProcess, execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import * as programs from '../../src/programs.ts';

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
      if (running.size === 0) return;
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
  return programs.findProgram(name, [...programs.pathFolders(), '/usr/sbin', '/usr/local/sbin', '/usr/lib/dropbear']);
}

export function requireProgram(name: string): string {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is not installed.`);
  return path;
}

/** Every live process with its parent. Slim Linux images have no ps, and macOS has no /proc. */
export function listProcesses(): Map<number, number> {
  const rows = existsSync('/proc/self/stat')
    ? readdirSync('/proc').flatMap(readProcRow)
    : execFileSync('/bin/ps', ['-A', '-o', 'pid=', '-o', 'stat=', '-o', 'ppid='], { encoding: 'utf8' }).split('\n');
  const fields = rows.map((row) => row.trim().split(/\s+/));
  return new Map(
    fields.filter(([, state]) => state && state[0] !== 'Z').map(([pid, , parent]) => [Number(pid), Number(parent)]),
  );
}

function readProcRow(name: string): string[] {
  try {
    return /^\d+$/.test(name) ? [readFileSync(`/proc/${name}/stat`, 'utf8').replace(/\(.*\)/s, '')] : [];
  } catch {
    return [];
  }
}

function withDescendants(roots: number[]): Set<number> {
  const found = new Set(roots);
  const processes = listProcesses();
  for (const ancestor of found) {
    for (const [pid, parent] of processes) if (parent === ancestor) found.add(pid);
  }
  return found;
}
