import { type FieldRow, packageOf } from '../receipt/index.ts';
import { plural } from '../text/words.ts';
import { cut, LABEL_WIDTH, paint, type Style, widthOf } from './layout.ts';

const LABEL = '  also differ'.padEnd(LABEL_WIDTH);
const NAMES_SHOWN = 2;

/** Differences beyond the core, on one line: as many of `named` as fit, and how many of `total` that leaves. */
export function sharedLine(named: FieldRow[], total: number, style: Style): string {
  const room = style.width - LABEL_WIDTH;
  const ending = (count: number) => (count < total ? ` and ${total - count} more (--verbose)` : '');
  const line = (count: number) => named.slice(0, count).map(nameOf).join(', ');
  const fitting = named.findLastIndex((_, at) => widthOf(line(at + 1) + ending(at + 1)) <= room);
  const count = Math.max(1, fitting + 1);
  if (named.length === 0) return LABEL + paint(style, 'dim', `${plural(total, 'variable')} (--verbose)`);
  return LABEL + cut(line(count), room - ending(count).length) + paint(style, 'dim', ending(count));
}

/** With the first packages or files that it is about. */
function nameOf({ id, details = [] }: FieldRow): string {
  const names = details.flatMap(({ local, remote }) => {
    if (id === 'ignored_file') return local === '-' ? remote : local;
    return id === 'packages' || id === 'plugins' ? packageOf(local) : [];
  });
  const rest = names.length > NAMES_SHOWN ? [`+${names.length - NAMES_SHOWN}`] : [];
  return names.length > 0 ? `${id} (${[...names.slice(0, NAMES_SHOWN), ...rest].join(', ')})` : id;
}
