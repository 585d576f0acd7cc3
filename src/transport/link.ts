import type { Readable, Writable } from 'node:stream';

/** How to reach a side. */
export type Route =
  | { kind: 'process' }
  | { kind: 'exec'; argv: string[] }
  | {
      kind: 'ssh';
      /** `user@host[:port]`, or an alias from the user's ssh config. */
      destination: string;
      client?: 'ssh2' | 'openssh';
      identityFile?: string;
      knownHostsFile?: string;
    };

export interface ConnectOptions {
  /** The host's name, for messages. */
  name: string;
  /** One line of POSIX sh to run at the far end. It holds no `'`, `!`, backslash or newline, so any login shell can pass it on. */
  script: string;
  /** Gives up connecting, prompts included. It has no effect on a link that is already made. */
  signal: AbortSignal;
  /** A step of the connection, shown under --verbose. */
  onStep(step: string): void;
  /** Something that the user should always be told. */
  onNotice(notice: string): void;
  /** Lends the terminal to `ask`, one caller at a time. Absent when there is no terminal: nothing may prompt then. */
  withTerminal?<T>(ask: () => Promise<T>): Promise<T>;
}

/** A byte stream to the script's stdin and from its stdout. Neither stream ever emits an unhandled `error`. */
export interface Link {
  input: Writable;
  /** May begin with whatever the login printed. Ends when the link does. */
  output: Readable;
  /** Resolves when the link has ended, with the end of the far side's stderr (untrusted text). Never rejects. */
  closed: Promise<string>;
  /** Ends the script's stdin, waits up to `graceMs` for the far end to finish, then lets go of everything. */
  close(graceMs: number): Promise<void>;
}
