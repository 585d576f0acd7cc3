import { distance } from 'fastest-levenshtein';

/** The choice that `typed` is most likely a slip for, if any is close. */
export function nearest(typed: string, choices: readonly string[]): string | undefined {
  const word = plain(typed);
  return choices
    .map((choice) => ({ choice, edits: edits(word, plain(choice)) }))
    .filter(({ choice, edits }) => edits <= (choice.length > 4 ? 2 : 1) && edits < choice.length)
    .sort((a, b) => a.edits - b.edits)[0]?.choice;
}

function plain(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, '');
}

/** Two swapped letters count as one slip. */
function edits(a: string, b: string): number {
  const count = distance(a, b);
  return count === 2 && [...a].sort().join('') === [...b].sort().join('') ? 1 : count;
}
