/** The verdicts that an error can lead to; a failed test is data, never an error. */
export type ErrorVerdict = 'error' | 'refused' | 'incomplete' | 'interrupted';

interface ErrorDetails {
  /** Stable, in kebab case: programs match on it. */
  code: string;
  /** What went wrong, naming the thing at fault. */
  message: string;
  /** What to do next. */
  hint: string;
  verdict: ErrorVerdict;
  cause?: unknown;
}

export class TwinrunError extends Error {
  readonly code: string;
  readonly hint: string;
  readonly verdict: ErrorVerdict;
  /** The user's file that has to be mended, by the name to show. */
  file: string | undefined;

  constructor({ code, message, hint, verdict, cause }: ErrorDetails) {
    super(message, { cause });
    this.code = code;
    this.hint = hint;
    this.verdict = verdict;
  }

  about(file: string): this {
    this.file = file;
    return this;
  }
}

type MakeError = (code: string, message: string, hint: string, cause?: unknown) => TwinrunError;

const withVerdict =
  (verdict: ErrorVerdict): MakeError =>
  (code, message, hint, cause) =>
    new TwinrunError({ code, message, hint, verdict, cause });

/** Bad usage, configuration or input file. */
export const badInput: MakeError = withVerdict('error');

/** The sides cannot be compared. */
export const refused: MakeError = withVerdict('refused');

/** No answer could be had: connection, host key, setup. */
export const incomplete: MakeError = withVerdict('incomplete');

export function interrupted(): TwinrunError {
  return withVerdict('interrupted')('interrupted', 'Interrupted.', 'Every side was stopped; run it again when ready.');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For work whose failure needs no report, such as reading a file that may not be there. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
