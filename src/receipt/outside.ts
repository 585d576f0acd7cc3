import { MAX_SLOWING } from './conditions.ts';
import type { Move } from './field.ts';

// No receipt shows these. A run in which they cannot be applied ends with an error instead.
const took = () => true;

/** `program` is a name on PATH, or an absolute path. */
export function hideProgramMove(program: string): Move {
  const name = program.slice(program.lastIndexOf('/') + 1);
  return {
    field: 'program',
    label: `no ${program}`,
    program: name,
    conditions: { hide: { programs: [program] } },
    took,
  };
}

/** Without an overlay, only the pytest process misses a path, and other programs only an entry of `home`. */
export function hidePathMove(path: string, home: string | undefined): Move {
  const entry = entryOfHome(path, home);
  return entry
    ? { ...hideInHomeMove(entry), conditions: { hide: { inHome: [entry], paths: [path] } } }
    : { field: 'system_file', label: `no ${path}`, file: path, conditions: { hide: { paths: [path] } }, took };
}

/** Hidden from every program that goes by `HOME`. */
export function hideInHomeMove(entry: string): Move {
  return {
    field: 'env:HOME',
    label: `no ~/${entry}`,
    file: entry,
    conditions: { hide: { inHome: [entry] } },
    control: { hide: { inHome: [] } },
    took,
  };
}

export function entryOfHome(path: string, home: string | undefined): string | undefined {
  return home && home !== '/' && path.startsWith(`${home}/`) ? path.slice(home.length + 1) : undefined;
}

/** The run gets one part in `factor` of the time. */
export function slowMove(factor: number): Move {
  const slow = Math.min(Math.max(Number(factor.toPrecision(2)), 1), MAX_SLOWING);
  return { field: 'speed', label: `a run ${slow} times slower`, conditions: { slow }, took };
}
