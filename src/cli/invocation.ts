import type { Result, TestsBySide } from '../result/index.ts';
import type { Secrets } from '../text/secrets.ts';
import type { RunFolder } from './runs.ts';
import type { CommandName, Options } from './table.ts';
import type { Terminal } from './terminal.ts';

/** What every command is given. */
export interface Invocation {
  command: CommandName;
  options: Options;
  terminal: Terminal;
  secrets: Secrets;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
  openFiles: number | undefined;
}

/** What every command gives back. */
export interface Answer {
  result: Result;
  /** For the terminal, in place of the usual rendering of the result. */
  text?: string;
  /** Every test of each side, for reports and `show`. */
  tests?: TestsBySide;
  /** Where to keep the result. */
  folder?: RunFolder;
}

export type Command = (invocation: Invocation) => Promise<Answer>;
