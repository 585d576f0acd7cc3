import { labelled, type Style } from './layout.ts';
import type { View } from './view.ts';

export function concernSection({ concerns = [] }: View, style: Style): string[] {
  return concerns.flatMap(({ kind, detail }) => labelled(style, kind, detail));
}
