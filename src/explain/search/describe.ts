import type { FieldRow, Move } from '../../receipt/index.ts';
import { listed } from '../../text/words.ts';
import type { Cause } from './search.ts';

/** Fields whose two values say less than the move that was made. */
const TOLD_BY_MOVE = ['cwd', 'ignored_file', 'listing_order', 'pytest_config'];
const NAMES: Record<string, string> = { hashseed: 'seed ', umask: 'umask ' };

export function isPathLike(field: string): boolean {
  return /^env:(?:\w*PATH|HOME|TMPDIR)$/.test(field);
}

export function fieldsOf(moves: Move[]): string[] {
  return [...new Set(moves.map(({ field }) => field))];
}

/** TMPDIR only carries a listing order, where that order turns the test too. */
export function causeFields({ moves }: Cause): string[] {
  const fields = fieldsOf(moves);
  return fields.filter((field) => field !== 'env:TMPDIR' || !fields.includes('listing_order'));
}

/** The files and the programs that a cause is about. */
export function namesOf({ moves }: Pick<Cause, 'moves'>): { files?: string[]; programs?: string[] } {
  const all = (key: 'file' | 'program') => {
    const names = [...new Set(moves.flatMap((move) => move[key] ?? []))];
    return names.length > 0 ? names : undefined;
  };
  return { files: all('file'), programs: all('program') };
}

export function orderFacts({ polluters, needs }: Cause): Pick<Cause, 'polluters' | 'needs'> {
  return { polluters, needs: needs?.length ? needs : undefined };
}

/** `rows` compare the passing side with the failing one, where there are two. `told` has some fields in words already. */
export function describeCause(cause: Cause, rows: FieldRow[] = [], told: Record<string, string> = {}): string {
  const parts = causeFields(cause).map((field) => {
    if (told[field]) return told[field];
    if (field === 'order' && cause.polluters?.length) return `after ${listed(cause.polluters)}`;
    if (field === 'order' && cause.needs?.length) return `unless it runs after ${listed(cause.needs)}`;
    const row = rows.find(({ id, local, remote }) => id === field && local !== remote);
    const name = field.startsWith('env:') ? `${field.slice(4)} ` : (NAMES[field] ?? '');
    const unit = field === 'cpu_count' ? ' CPUs' : '';
    const link = field === 'timezone' || field === 'locale' ? 'in' : 'with';
    if (row && !TOLD_BY_MOVE.includes(field) && !isPathLike(field))
      return `passes ${link} ${name}${row.local}${unit}, fails ${link} ${name}${row.remote}${unit}`;
    const labels = cause.moves.filter((move) => move.field === field).map(({ label }) => label);
    return `${cause.space.mends ? 'passes' : 'fails'} ${link} ${listed(labels)}`;
  });
  return parts.join('; ');
}
