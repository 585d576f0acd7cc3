import { COLOURS, LOOKBEHIND } from './secret-scanner.ts';
import { SECRET_NAME } from './secret-shapes.ts';
import { isSafeToMask, type MaskingStream, type Secrets } from './secrets.ts';

const BREAKS = new RegExp(`(${COLOURS.source}|\n|=+)`);
/** Code in a traceback is indented, after pytest's mark or that of a diff. */
const SOURCE_LINE = /^[E>+-]? {2}/;
/** What `set -x` prints may follow output that had no line end. */
const TRACE_MARK = /[^ ]\+ \S/;
/** The word before a place, unless that is in the brackets of a test's id. */
const NAME_BEFORE = /(?<=\b(\w{1,200}))(?<!\[[^\s\]]{0,200})/y;
/** A count, a switch or nothing, after which the line goes on. */
const SETTING = /^(?:\d{0,5}|true|false)\s/i;
const FIRST_WORD = /(?<=^\$?')[^']+|(?<=^")[^"]+|^[^\s'"$]+/;

const LONGEST_VALUE = 4096;
/** How many characters of values one stream may add to those that are known. */
const MOST_LEARNED = 16 * 1024;

/** Masks a command's own output, which also loses the secrets that a wrapper assigns as it goes. */
export function maskingOutput(secrets: Secrets): MaskingStream {
  // A private key is known by its first line, so `known` must see that line whole.
  const [known, assigned, echoed] = [secrets.stream(), new Assignments(secrets.ofOutput), secrets.ofOutput.stream()];
  return {
    write: (text) => echoed.write(assigned.write(known.write(text))),
    end: () => echoed.write(assigned.write(known.end()) + assigned.endLine()) + echoed.end(),
  };
}

/** Masks what follows `NAME=` where the name is a secret's. Shells differ in how they quote, so the rest of the line goes. */
class Assignments {
  /** Of the current line, without its colours. */
  private start = '';
  private recent = '';
  private isTrace = false;
  /** What has followed such a name, and is held back. */
  private value: string | undefined;
  private room = MOST_LEARNED;

  constructor(private readonly learned: Secrets) {}

  write(text: string): string {
    let shown = '';
    for (const [index, piece] of text.split(BREAKS).entries()) {
      if (index % 2 === 0 || piece.startsWith('=')) shown += this.add(piece);
      else shown += piece === '\n' ? `${this.endLine()}\n` : piece;
    }
    return shown;
  }

  endLine(): string {
    const { value = '', isTrace } = this;
    [this.start, this.recent, this.isTrace, this.value] = ['', '', false, undefined];
    if (!isSafeToMask(value)) return value;
    // A test may print `NAME=value` too, and then the value is often an ordinary word.
    const word = isTrace && FIRST_WORD.exec(value)?.[0];
    if (word && word.length <= this.room) {
      this.room -= word.length;
      // A copy, since a slice would keep the whole text in memory.
      this.learned.add([Buffer.from(word).toString()]);
    }
    return '***';
  }

  private add(piece: string): string {
    if (this.value === undefined) {
      if (!piece.startsWith('=') || !this.endsInSecretName()) return this.show(piece);
      this.value = piece.slice(1);
      return this.show('=');
    }
    const value = this.value + piece;
    this.value = SETTING.test(value) ? undefined : value.slice(0, LONGEST_VALUE);
    return this.value === undefined ? this.show(value) : '';
  }

  private show(text: string): string {
    const line = this.recent + text;
    if (this.start.length < 3) this.start = line.slice(0, 3);
    this.isTrace ||= TRACE_MARK.test(`\n${this.recent}`.slice(-3) + text);
    this.recent = line.slice(-LOOKBEHIND);
    return text;
  }

  private endsInSecretName(): boolean {
    NAME_BEFORE.lastIndex = this.recent.length;
    const [, name = ''] = NAME_BEFORE.exec(this.recent) ?? [];
    return (this.isTrace || name === name.toUpperCase()) && SECRET_NAME.test(name) && !SOURCE_LINE.test(this.start);
  }
}
