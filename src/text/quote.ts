import { quote } from 'shlex';

/** Words as one line that a POSIX shell splits back into the same words. */
export function shellLine(words: readonly string[]): string {
  return words.map((word) => quote(word)).join(' ');
}
