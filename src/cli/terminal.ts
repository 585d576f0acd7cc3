import { setImmediate } from 'node:timers/promises';
import type { CommandProgress } from '../commands/index.ts';
import { earlyText, indented, type Style, unbroken } from '../report/index.ts';
import type { Result } from '../result/index.ts';
import { oneLine, printable } from '../text/printable.ts';
import type { Secrets } from '../text/secrets.ts';
import { prompt } from '../transport/index.ts';
import { LineKeyboard } from './keyboard.ts';

const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';
const LINE_UP = '\x1b[A';

/**
 * stdout for results, stderr for progress: one live line on a terminal, and plain lines elsewhere. Nothing else writes
 * to either. Progress is masked as it comes in, while it is whole.
 */
export class Terminal implements CommandProgress {
  readonly withTerminal: CommandProgress['withTerminal'];
  readonly askYesOrNo: CommandProgress['askYesOrNo'];
  readonly keyboard = new LineKeyboard(process.stdin, process.stderr);
  private readonly live = !!process.stderr.isTTY && process.env.TERM !== 'dumb';
  private readonly states = new Map<string, string>();
  private readonly partial = new Map<string, string>();
  private timer: NodeJS.Timeout | undefined;
  /** Notices that stand above the live line, and are wiped with it. */
  private passing: string[] = [];
  private drawnRows = 0;
  private lent = false;
  private prompts: Promise<unknown> = Promise.resolve();
  private shown = '';
  private failure: Error | undefined;

  /** Under --json, stdout is kept for the document and all other text goes to stderr. */
  constructor(
    private readonly secrets: Secrets,
    readonly json: boolean,
    readonly verbose: boolean,
    /** stdin holds a log, and says nothing of whether a person is there. */
    readsStdin = false,
  ) {
    // A reader that has gone, as with `| head`, is no reason to leave sides running.
    process.stderr.on('error', () => {});
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE' && error.code !== 'ECONNRESET') this.failure ??= error;
    });
    if (!(process.stdin.isTTY || readsStdin) || !process.stderr.isTTY) return;
    this.withTerminal = (ask) => this.lend(ask);
    // A command that starts over meets its earlier questions again.
    const answers = new Map<string, Promise<string | undefined>>();
    this.askYesOrNo = async (question, signal) => {
      const style = this.style(process.stderr);
      const text = indented(style, 0, `${this.safe(question)} [y/N]`).join('\n');
      const ask = () => prompt(`${text} `, { echo: true, signal });
      const answer = answers.get(question) ?? this.lend(ask).catch(() => '');
      answers.set(question, answer);
      return /^y(?:es)?$/i.test((await answer)?.trim() ?? '');
    };
  }

  style(stream: NodeJS.WriteStream = process.stdout): Style {
    const { NO_COLOR, FORCE_COLOR, TERM, COLUMNS } = process.env;
    const forced = !!FORCE_COLOR && !['0', 'false'].includes(FORCE_COLOR);
    const color = !NO_COLOR && (forced || (!!stream.isTTY && TERM !== 'dumb'));
    const width = Math.max(60, stream.columns || Number(COLUMNS) || 80);
    return { width, color, verbose: this.verbose, isTerminal: !!stream.isTTY };
  }

  get color(): boolean {
    return !this.json && this.style().color;
  }

  /** The start of the result, ahead of the rest. */
  receipts(early: Result): void {
    if (this.json) return;
    const text = earlyText(this.secrets.maskData(structuredClone(early)), this.style());
    this.write(process.stdout, this.unshown(text));
    this.shown = text;
  }

  printResult(text: string): void {
    this.endProgress();
    const rest = this.unshown(text);
    this.shown = '';
    // Node says nothing of a write that fills the disk half-way, only of the next. So the last newline goes alone.
    for (const part of rest.split(/(?=\n$)/)) this.write(process.stdout, part);
  }

  /** Why something printed on stdout did not arrive, if a reader was still there. */
  async outputFailure(): Promise<Error | undefined> {
    await setImmediate();
    return this.failure;
  }

  printError(text: string): void {
    this.endProgress();
    this.write(process.stderr, text);
  }

  pytestOutput(text: string): void {
    this.endProgress();
    this.write(this.json ? process.stderr : process.stdout, text);
    this.keyboard.noteOutput(text);
  }

  stage(side: string, text: string): void {
    if (this.live) this.count(side, text);
    if (!this.live || this.verbose) this.notice(`${side}: ${oneLine(this.secrets.mask(text))}`);
  }

  count(side: string, text: string): void {
    if (!this.live) return;
    this.states.set(side, oneLine(this.secrets.mask(text)));
    this.drawSoon();
  }

  step(side: string, text: string): void {
    if (this.verbose) this.notice(`${side}: ${text}`);
  }

  notice(text: string, { whileRunning = false } = {}): void {
    if (whileRunning && this.live && !this.verbose) {
      this.passing.push(...indented(this.style(process.stderr), 0, this.safe(text)));
      this.drawSoon();
      return;
    }
    const style = this.style(process.stderr);
    const lines = this.safe(text).replace(/.+/g, (line) => unbroken(style, line));
    this.write(process.stderr, `${lines}\n`);
  }

  output(side: string, text: string): void {
    const lines = ((this.partial.get(side) ?? '') + text).split('\n');
    const last = lines.pop() ?? '';
    this.partial.set(side, last.length > 4096 ? '' : last);
    if (last.length > 4096) lines.push(last);
    this.write(process.stderr, lines.flatMap((line) => (line ? `${side} | ${line}\n` : [])).join(''));
  }

  private unshown(text: string): string {
    return text.startsWith(this.shown) ? text.slice(this.shown.length) : `\n${text}`;
  }

  private safe(text: string): string {
    return this.secrets.mask(printable(text));
  }

  private endProgress(): void {
    this.states.clear();
    this.passing = [];
  }

  private write(stream: NodeJS.WriteStream, text: string): void {
    if (this.drawnRows > 0) process.stderr.write(this.wiping());
    this.drawnRows = 0;
    if (text) stream.write(text);
    if (this.states.size > 0) this.drawSoon();
  }

  private drawSoon(): void {
    this.timer ??= setTimeout(() => this.draw(), REDRAW_MS).unref();
  }

  private draw(): void {
    this.timer = undefined;
    if (this.lent || this.states.size === 0) return;
    const rows = [...this.passing, [...this.states].map(([side, text]) => `${side}: ${text}`).join('  |  ')];
    // With wrapping off, a long line cannot spill onto a second one that would be left behind.
    process.stderr.write(`${this.wiping()}\x1b[?7l${rows.join('\n')}\x1b[?7h`);
    this.drawnRows = rows.length;
  }

  private wiping(): string {
    return CLEAR_LINE + (LINE_UP + CLEAR_LINE).repeat(Math.max(0, this.drawnRows - 1));
  }

  private lend<T>(ask: () => Promise<T>): Promise<T> {
    const answer = this.prompts.then(() => {
      this.lent = true;
      this.write(process.stderr, '');
      return ask().finally(() => {
        this.lent = false;
      });
    });
    this.prompts = answer.catch(() => {});
    return answer;
  }
}
