// biome-ignore-all lint/suspicious/noControlCharactersInRegex: removing them is this file's job
const SEQUENCE = /\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|[()][0-9A-Z])/.source;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/.source;
const UNPRINTABLE = new RegExp(`${SEQUENCE}|${CONTROL}`, 'g');
const COLOUR = /^\x1b\[[\d;]*m$/;
const UNFINISHED = /\x1b(?:\[[0-?]{0,40})?$/;

/** Text that cannot move the cursor, retitle the window or reverse what follows. Newlines and tabs stay. */
export function printable(text: string, keepColour = false): string {
  return keepColour
    ? text.replace(UNPRINTABLE, (found) => (COLOUR.test(found) ? found : ''))
    : text.replace(UNPRINTABLE, '');
}

/** The same for text that arrives in pieces, where a sequence may span two. */
export function printableStream(keepColour: boolean): (piece: string) => string {
  let held = '';
  return (piece) => {
    const text = held + piece;
    held = UNFINISHED.exec(text.slice(-48))?.[0] ?? '';
    return printable(text.slice(0, text.length - held.length), keepColour);
  };
}

/** Control characters written out, for text in which they may be the very difference. */
export function escaped(text: string): string {
  return text.replace(new RegExp(CONTROL, 'g'), (found) => {
    const code = found.charCodeAt(0);
    return found === '\r' ? '\\r' : code < 256 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16)}`;
  });
}

export function oneLine(text: string): string {
  return escaped(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}
