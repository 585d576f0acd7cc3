import type { MemoryBudget } from './memory-budget.ts';

/** What faulthandler printed as pytest's process died. */
export interface Crash {
  /** Such as "Segmentation fault". */
  reason: string;
  /** What stood before it in its line. */
  progress: string;
  /** The outermost test function on the stack, and its file there. A dump has no class and no parameters. */
  test?: { path: string; name: string };
  /** xdist outlives a worker, and reports on it itself. */
  inWorker?: boolean;
}

export const FATAL = /(?:Fatal Python error|Windows fatal exception): (.{1,200})/;
const FRAME = /^File "([^"]{1,1000})", line \S{1,9} in (\S{1,300})$/;

/** Gives the crash for each of pytest's own frames in a dump. Another program's dump has none. */
export function crashReader({ keep }: MemoryBudget): (line: string) => Crash | undefined {
  let crash: Crash | undefined;
  return (line) => {
    const fatal = line.includes('atal ') ? FATAL.exec(line) : null;
    if (fatal) crash = { reason: keep(fatal[1] ?? ''), progress: keep(line.slice(0, fatal.index)) };
    const [, written, name = ''] = (crash && FRAME.exec(line)) ?? [];
    if (!crash || !written) return undefined;
    const path = written.replaceAll('\\', '/');
    if (name.startsWith('test')) crash.test = { path: keep(path), name: keep(name) };
    if (path.endsWith('/xdist/remote.py')) crash.inWorker = true;
    return path.includes('/_pytest/') ? crash : undefined;
  };
}
