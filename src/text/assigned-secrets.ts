import { COLOURS, LOOKBEHIND } from './secret-scanner.ts';
import { SECRET_NAME } from './secret-shapes.ts';
import { isSafeToMask, type MaskingStream, type Secrets } from './secrets.ts';

const BREAKS = new RegExp(`(${COLOURS.source}|\n|=+)`);
/** Code in a traceback is indented, after pytest's mark or that of a diff. The debugger has an arrow or a number. */
const SOURCE_LINE = /^(?:\(Pdb\) )*(?:[E>+-]? {2}|-> | ?\d+ [ B>-]*\t)/;
/** What `set -x` prints may follow output that had no line end. */
const TRACE_MARK = /[^ ]\+ \S/;
/** A line of `env`, whose value may hold settings of its own. */
const VARIABLE_LINE = /^(?:export |declare -x )?\w+=/;
/** pytest's own lines about a test, from which its id, outcome and message are read. */
const TEST_LINE = /^_+ |^(?:FAILED|ERROR) \S+::|::\w+\[(?!.*\] )/;
const NAME_BEFORE = /(?<=\b(\w{1,200}))/y;
/** A count or a switch, after which the line goes on. Only a password could start so. */
const SETTING = /^(?:\d{1,5}|true|false)\s/i;
const PASSWORD_NAME = /PASSW|PASSPHRASE|_PWD?$/i;
const TRACED_VALUE = /\b(\w{1,200})=(?:\$?(['"])(.*?)\2|([^\s'"]+))/g;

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

/** The same for output that is whole. A stream would ask of every known secret whether the text ends in its start. */
export function maskWholeOutput(secrets: Secrets, text: string): string {
  const assigned = new Assignments(secrets.ofOutput);
  return secrets.ofOutput.mask(assigned.write(secrets.mask(text)) + assigned.endLine());
}

/** Masks what follows `NAME=` where the name is a secret's. Shells differ in how they quote, so the rest of the line goes. */
class Assignments {
  /** Of the current line, without its colours. */
  private start = '';
  private recent = '';
  private isTrace = false;
  /** Such a name in this line, and what has followed it, which is held back. */
  private name: string | undefined;
  private value = '';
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
    const { name, value, isTrace } = this;
    [this.start, this.recent, this.isTrace, this.name, this.value] = ['', '', false, undefined, ''];
    if (!name || !isSafeToMask(value)) return value;
    // A test may print `NAME=value` too, and then the value is often an ordinary word.
    if (isTrace) this.learn(`${name}=${value}`);
    return '***';
  }

  private learn(assignments: string): void {
    for (const [, name = '', , quoted, word = quoted ?? ''] of assignments.matchAll(TRACED_VALUE)) {
      // A line of a diff, with `key=lambda`, looks like a trace.
      const isCode = !isInCapitals(name) && /^[a-z_]+$/.test(word);
      if (!SECRET_NAME.test(name) || isCode || word.length > this.room) continue;
      this.room -= word.length;
      // A copy, since a slice would keep the whole text in memory.
      this.learned.add([Buffer.from(word).toString()]);
    }
  }

  private add(piece: string): string {
    if (!this.name) {
      this.name = piece.startsWith('=') ? this.secretName() : undefined;
      if (!this.name) return this.show(piece);
      this.value = piece.slice(1);
      return this.show('=');
    }
    const value = this.value + piece;
    if (SETTING.test(value) && !PASSWORD_NAME.test(this.name)) {
      [this.name, this.value] = [undefined, ''];
      return this.show(value);
    }
    this.value = value.slice(0, LONGEST_VALUE);
    return '';
  }

  private show(text: string): string {
    if (this.start.length < LOOKBEHIND) this.start = (this.start + text).slice(0, LOOKBEHIND);
    this.isTrace ||= TRACE_MARK.test(`\n${this.recent.slice(-3)}`.slice(-3) + text);
    this.recent = (this.recent + text).slice(-LOOKBEHIND);
    return text;
  }

  /** The word that the line has come to, if it counts here as the name of a secret. */
  private secretName(): string | undefined {
    NAME_BEFORE.lastIndex = this.recent.length;
    const [, name = ''] = NAME_BEFORE.exec(this.recent) ?? [];
    if (!SECRET_NAME.test(name) || SOURCE_LINE.test(this.start)) return undefined;
    const isShells = this.isTrace || VARIABLE_LINE.test(`${this.start}=`);
    return isShells || (isInCapitals(name) && !TEST_LINE.test(this.start)) ? name : undefined;
  }
}

function isInCapitals(name: string): boolean {
  return name === name.toUpperCase();
}
