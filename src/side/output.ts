import { SECRET_NAME, type Secrets, secretsIn } from '../text/secrets.ts';
import { Log, safeText } from './log.ts';
import { SECRET_CHARS } from './protocol.ts';
import type { RunOptions } from './run.ts';

/** A wrapper that installs first can take minutes, which must not look like a hang. */
const SLOW_WRAPPER_MS = 3000;
const HELD = "[twinrun: the command's output is held while no pytest runs, so that its secrets can be masked]\n";
/** As `set -x`, `env` and make print a variable. */
const ASSIGNMENT = /\b([A-Z][A-Z\d_]{0,200})(=["']?)([^\t-\r "'$][^\t-\r "']*)/g;
const LONGEST_WORD = 8192;

/** One run's way to the screen and the log. What a wrapper prints waits for pytest, which tells the secrets that it set. */
export class Output {
  readonly log: Log;
  private readonly live;
  private readonly assigned = new Set<string>();
  private room = SECRET_CHARS;
  /** A character for each byte, as a chunk may end inside a letter. */
  private unfinishedWord = '';
  private slowWrapper: NodeJS.Timeout | undefined;

  constructor(
    private readonly secrets: Secrets,
    private readonly options: RunOptions,
  ) {
    this.log = new Log(secrets, options.log);
    this.live = options.onOutput && safeText(secrets, options.probe?.color);
  }

  add(bytes: Buffer): void {
    if (!this.log.isHeld) {
      this.log.add(bytes);
      if (this.live) this.options.onOutput?.(this.live.write(bytes));
      return;
    }
    const text = this.unfinishedWord + bytes.toString('latin1');
    const end = Math.max(text.lastIndexOf(' '), text.lastIndexOf('\n')) + 1;
    this.unfinishedWord = text.length - end > LONGEST_WORD ? '' : text.slice(end);
    this.addHeld(text.slice(0, text.length - this.unfinishedWord.length));
    this.slowWrapper ??= setTimeout(() => this.options.onOutput?.(HELD), SLOW_WRAPPER_MS).unref();
  }

  release(): void {
    clearTimeout(this.slowWrapper);
    this.addHeld(this.unfinishedWord);
    [this.unfinishedWord, this.slowWrapper] = ['', undefined];
    if (this.live) this.options.onOutput?.(this.log.heldText(this.live));
    this.log.release();
  }

  /** Returns the end of the output. */
  end(): string {
    this.release();
    if (this.live) this.options.onOutput?.(this.live.end());
    return this.log.end();
  }

  /** A secret that there is no room to remember is still taken out where it is assigned. */
  private addHeld(text: string): void {
    const masked = text.replace(ASSIGNMENT, (whole, name, sign, value) =>
      !SECRET_NAME.test(name) || this.remember(name, value) ? whole : `${name}${sign}***`,
    );
    this.log.add(Buffer.from(masked, 'latin1'));
  }

  private remember(name: string, value: string): boolean {
    if (this.assigned.has(value)) return true;
    if (value.length > this.room) return false;
    this.assigned.add(value);
    this.room -= value.length;
    this.secrets.add(secretsIn({ [name]: Buffer.from(value, 'latin1').toString() }));
    return true;
  }
}
