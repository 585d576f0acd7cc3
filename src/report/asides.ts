import { groupBy } from '../group-by.ts';
import { listed, plural } from '../text/words.ts';
import { clipped, cut, firstFew, LABEL_WIDTH, labelled, paint, type Style, titled } from './layout.ts';
import { roomOf } from './room.ts';
import type { View } from './view.ts';

const CHANGES_SHOWN = 5;

/** Sentences that change no verdict, beside a title. Where room is short they are cut, and then share one row. */
export function aside(style: Style, title: string, texts: string[]): string[] {
  const { asides } = roomOf(style);
  const width = style.width - LABEL_WIDTH;
  if (texts.length === 0 || asides === Number.POSITIVE_INFINITY) return titled(style, title, texts);
  const shown = texts.slice(0, Math.max(1, asides));
  const lines = shown.map((text, index) => {
    const hidden = index === shown.length - 1 ? texts.length - shown.length : 0;
    const end = hidden > 0 ? ` (${plural(hidden, 'more note')}: --verbose)` : '';
    return (asides > 0 ? text : cut(text, width - end.length).replace(/(?<=\S),? \S*…$/, ' …')) + end;
  });
  return titled(style, title, lines);
}

export function changeSection({ sides, verdict }: View, style: Style): string[] {
  const changes = sides.flatMap(({ name, changed = [] }) =>
    changed.map(({ field, to, by }) => {
      const what = to === 'set' || to === 'unset' ? `${field} was ${to}` : `${field} became ${clipped(to, 60)}`;
      return { name, sentence: `${what} ${by ? `and stayed so after ${by}` : 'by a conftest or plugin'}` };
    }),
  );
  const { rows, extras } = roomOf(style);
  if (changes.length === 0 || !extras || (verdict === 'pass' && rows === 1)) return [];
  const everywhere = (group: unknown[]) => Number(group.length === sides.length);
  const groups = groupBy(changes, ({ sentence }) => sentence)
    .sort((a, b) => everywhere(a) - everywhere(b))
    .map((group) => ({
      names: everywhere(group) && group.length > 1 ? 'every side' : listed(group.map(({ name }) => name)),
      sentence: group[0].sentence,
    }));
  if (style.room) {
    const sentences = groups.map(({ names, sentence }) => `${names}: ${sentence}`);
    return aside(style, 'Changed', sentences);
  }
  return [
    ...titled(style, 'Changed', 'after start-up, so the receipts do not show it'),
    ...firstFew(
      style,
      groups,
      CHANGES_SHOWN,
      ({ names, sentence }) => labelled(style, `  ${names}`, sentence),
      (count) => paint(style, 'dim', `  and ${count} more (--verbose)`),
    ),
  ];
}
