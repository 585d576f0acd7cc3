import { orNothing } from '../../error.ts';
import { type Failure, isFailure, type Outcome, outcomeSchema, type TestResult } from '../../outcomes/index.ts';
import { COMMIT } from '../../receipt/index.ts';
import { oneLine, printable } from '../../text/printable.ts';
import type { CiRun } from '../ci-run.ts';
import type { MemoryBudget } from './memory-budget.ts';
import { filesOf, type RunResults } from './tests.ts';

export type ScriptRun = Pick<CiRun, 'time' | 'commits' | 'rootdir' | 'shuffle'> & { args: string[] };

const START = /^[\s>`]*=== test run ===/;
const END = /=== end test run: ([\d*]{1,20}) lines ===[\s`]*$/;
const MARK = 'run| ';
const TOKEN = /\s*(?:(?<word>[a-z]+)|(?<json>"(?:[^"\\]|\\.)*")|(?<end>;[\s`]*$))/gy;
const [LONGEST_LINE, LONGEST_NAME] = [200_000, 8000];

/** Reads each list that `python receipt.py -- …` prints after pytest. One that lost anything is passed on as nothing. */
export function scriptReader(memory: MemoryBudget, onList: (list: ReturnType<ScriptList['close']>) => void) {
  let open: ScriptList | undefined;
  /** Whether the line is the script's. */
  const addLine = (line: string): boolean => {
    if (START.test(line)) open = new ScriptList(memory);
    else if (open && line.includes('=== end test run: ')) {
      onList(open.close(END.exec(line.slice(-200))?.[1] ?? ''));
      open = undefined;
    } else if (open && line.includes(MARK)) open.addLine(line.slice(line.indexOf(MARK) + MARK.length));
    else return false;
    return true;
  };
  return { addLine };
}

/** A line holds entries: a word, then its JSON strings. `file`, `worker` and `outcome` hold until they come again. */
class ScriptList {
  private readonly run: ScriptRun = { args: [], commits: [] };
  private readonly tests: TestResult[] = [];
  private readonly nextCase = new Map<string, number>();
  private ended = '';
  private worker = '';
  private file = '';
  private outcome: Outcome = 'passed';
  private testFunction = '';
  private lines = 0;
  private isDamaged = false;

  constructor(private readonly memory: MemoryBudget) {}

  addLine(line: string): void {
    this.lines += 1;
    this.isDamaged ||= line.length > LONGEST_LINE || !orNothing(() => this.addEntries(line));
  }

  /** A log may have masked some digits of `count`. */
  close(count: string): { run: ScriptRun; results: RunResults } | undefined {
    const { run, tests, ended } = this;
    const isWhole = new RegExp(`^${count.replace(/\*+/g, '\\d+')}$`).test(String(this.lines));
    if (this.isDamaged || !isWhole || !['green', 'red', 'early'].includes(ended)) return undefined;
    const notGreen = ended !== 'green' || tests.some(({ outcome }) => isFailure(outcome));
    const order = tests.flatMap(({ id, module }) => (module ? [] : id));
    const endedEarly = ended === 'early';
    return { run, results: { tests: { named: tests, notGreen }, order, files: filesOf(order), endedEarly, notes: [] } };
  }

  /** Whether the line is whole, down to the semicolon that ends it. A missing or senseless value throws. */
  private addEntries(line: string): boolean {
    const tokens = Array.from(line.matchAll(TOKEN), ({ groups }) => groups).reverse();
    const next = (): string => JSON.parse(tokens.pop()?.json ?? '');
    while (tokens.length > 1) this.add(tokens.at(-1)?.word ? tokens.pop()?.word : 'test', next);
    return !!tokens[0]?.end;
  }

  private add(word: string | undefined, next: () => string): void {
    const { run, memory } = this;
    const value = oneLine(next());
    const last = this.tests.at(-1);
    if (word === 'ended' || word === 'file') this[word] = value;
    else if (word === 'worker') this.worker = this.keep(value);
    else if (word === 'outcome') this.outcome = outcomeSchema.parse(value);
    else if (word === 'time') run.time = numberIn(value);
    else if (word === 'rootdir') run.rootdir = memory.keep(value);
    else if (word === 'arg') run.args.push(this.keep(value));
    else if (word === 'commit') {
      if (COMMIT.test(value) && run.commits.length < 2) run.commits.push(value);
    } else if (word === 'shuffle') {
      const seed = numberIn(next());
      if (seed !== undefined && (value === 'pytest-randomly' || value === 'pytest-random-order'))
        run.shuffle = { plugin: value, seed };
    }
    // A whole id: of a file that could not be collected or was skipped, or of a test that is a whole file.
    else if (word === 'module' || word === 'item') this.addTest(value, 0, word === 'module');
    else if (word === 'test') this.addCase(value);
    // The last test's ordinal, where that is not simply the next one.
    else if (word === 'case' && last) {
      last.ordinal = numberIn(value) ?? last.ordinal;
      this.nextCase.set(this.testFunction, last.ordinal + 1);
    } else if (word === 'raised' && last) last.failure = this.failureOf(value, next(), next());
    else throw new SyntaxError(`an entry that is out of place: ${word}`);
  }

  /** A string with no word is a test in the last file. `[…]` alone is another case of the function before. */
  private addCase(name: string): void {
    const bracket = name.includes('[') ? name.indexOf('[') : name.length;
    if (bracket > 0) this.testFunction = `${this.file}::${name.slice(0, bracket)}`;
    const ordinal = this.nextCase.get(this.testFunction) ?? 0;
    if (bracket < name.length) this.nextCase.set(this.testFunction, ordinal + 1);
    this.addTest(this.testFunction + name.slice(bracket), ordinal, false);
  }

  private addTest(id: string, ordinal: number, module: boolean): void {
    const { outcome, worker } = this;
    const test = { id: this.keep(id), outcome, ordinal, seconds: 0 };
    this.tests.push({ ...test, ...(worker && { worker }), ...(module && { module }) });
  }

  private failureOf(type: string, message: string, place: string): Failure {
    return {
      type: this.keep(type),
      message: this.keep(printable(message), 2100),
      place: this.keep(oneLine(place)) || null,
    };
  }

  /** A list from which anything is left out is of no use. */
  private keep(text: string, most = LONGEST_NAME): string {
    if (!this.memory.hasRoom('listed', text.length)) throw new RangeError('the list is too long');
    return this.memory.keep(text, most);
  }
}

/** Undefined where the log has masked some digits. */
function numberIn(digits: string): number | undefined {
  return /^\d{1,15}$/.test(digits) ? Number(digits) : undefined;
}
