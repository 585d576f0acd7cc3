import { stripVTControlCharacters } from 'node:util';

const TAIL_BYTES = 16 * 1024;

/** The end of a stream of any length. */
export function makeTail() {
  let kept = Buffer.alloc(0);
  return {
    add(chunk: Buffer): void {
      kept = Buffer.concat([kept, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    },
    text: () => kept.toString(),
  };
}

/** Text from a host, with nothing left in it that a terminal would act on. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n]|\p{Cf}/gu, (character) => (character === '\t' ? ' ' : ''));
}

/** Ends a sentence: with the last lines of what the far end said, or with a full stop if it said nothing. */
export function saying(text: string): string {
  const lines = printable(text)
    .split('\n')
    .map((line) => line.trim().slice(0, 300))
    .filter(Boolean)
    .slice(-6);
  if (lines.length === 0) return '.';
  return lines.length === 1 ? `: ${lines[0]}` : `:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
