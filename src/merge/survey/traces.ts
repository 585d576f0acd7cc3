import * as z from 'zod';
import { caseKey, type TestResult } from '../../outcomes/index.ts';
import { line } from '../../receipt/index.ts';
import type { RunOptions } from '../../side/index.ts';
import { oneLine } from '../../text/printable.ts';
import type { Edit } from '../patch/edits.ts';
import type { Patch } from '../patch/patch.ts';

const MOST_LISTED = 20_000;
/** Of places in all notes together, as a host could send them without end. */
const MOST_KEPT = 5_000_000;

const places = z.array(z.tuple([line, z.number().int()])).max(MOST_LISTED);
const paths = z.array(line).max(MOST_LISTED);

const traceSchema = z.object({
  ordinal: z.number().int(),
  kind: z.enum(['function', 'doctest', 'other']),
  file: line,
  /** Each definition that makes the test what it is, as its file and qualified name. */
  names: z.array(z.tuple([line, line])).max(10),
  production: z.number().int(),
  /** The functions in changed files that it called, each as its file and first line. */
  called: places,
  /** The changed lines that ran for it. */
  lines: places,
  /** The changed files that test code opened. */
  read: paths,
  /** A digest of its parameters; only for tests in changed files. */
  case: line,
  /** It raised or never ran, whatever was reported. */
  forced: z.boolean(),
  /** When it began, a fixture of an earlier test had not ended. */
  inheritsFixtures: z.boolean(),
  outside: z.array(z.enum(['process', 'isolated', 'socket', 'file', 'untraced'])).max(5),
  /** What its source shows; only for tests in changed files. */
  reading: z
    .object({
      own: z.array(z.enum(['real', 'constant', 'swallowed'])).max(3),
      /** It, or a helper or fixture that ran for it, holds a real check. */
      checked: z.boolean(),
      /** It takes no fixture and does nothing. */
      inert: z.boolean(),
      /** It asks for the text or the bytecode of a function. */
      readsSource: z.boolean(),
      /** The names that it both replaces and calls. */
      mocked: z.array(line).max(20),
      /** It uses the project in a way that leaves no call to see. */
      unseen: z.boolean(),
    })
    .optional(),
});
export type Trace = z.infer<typeof traceSchema>;

const sessionSchema = z.object({
  hasProduction: z.boolean(),
  /** Changed files that were imported before tracing began. */
  preloaded: paths,
  /** Calls outside any test. */
  called: places,
  lines: places,
  read: paths,
  /** The changed files that production code opened, in any test or none. */
  used: paths,
  shadowed: z.array(z.tuple([line, line])).max(20),
});

/** Gathers what the plugin of the control run says. */
export class Traces {
  /** One for each pytest process. */
  readonly sessions: z.infer<typeof sessionSchema>[] = [];
  readonly plugin;
  private readonly byId = new Map<string, Trace>();
  private readonly byCase = new Map<string, Trace>();
  private kept = 0;

  constructor({ files: all, changed, edits, isSurelyTest, isNamedAsTest }: Patch) {
    const files = all.filter((path) => path.endsWith('.py'));
    const lines = Object.fromEntries(edits.map(({ file, units }) => [file, units.flatMap(linesToWatch)]));
    const tests = { surelyTests: files.filter(isSurelyTest), namedAsTests: files.filter(isNamedAsTest) };
    this.plugin = { module: 'observe', files, changed: changed.map(({ path }) => path), lines, ...tests };
  }

  onNote: NonNullable<RunOptions['onNote']> = ({ id, data }) => {
    if (this.kept > MOST_KEPT) return;
    const note = (id === undefined ? sessionSchema : traceSchema).safeParse(data).data;
    if (!note) return;
    this.kept += 10 + note.called.length + note.lines.length + note.read.length;
    if ('shadowed' in note) {
      this.kept += note.preloaded.length + note.used.length;
      this.sessions.push(note);
    } else if (id !== undefined) {
      this.byId.set(id, note);
      this.byCase.set(caseKey({ id: oneLine(id), ordinal: note.ordinal }), note);
    }
  };

  traceOf(test: TestResult): Trace | undefined {
    return this.byId.get(test.id) ?? this.byCase.get(caseKey(test));
  }

  /** Whether these tests ran in this order, with no other before or among them. */
  ranFirst(tests: TestResult[]): boolean {
    const inOrder = [...this.byId.values()];
    return tests.every(
      (test, index) => !test.worker && index < inOrder.length && this.traceOf(test) === inOrder[index],
    );
  }
}

function linesToWatch({ statements }: Edit['units'][number]): number[] {
  return statements.flatMap(({ first, last }) => Array.from({ length: last - first + 1 }, (_, index) => first + index));
}
