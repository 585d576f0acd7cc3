import { incomplete } from '../error.ts';
import { LIMITS } from '../limits.ts';
import { maskWholeOutput } from '../text/assigned-secrets.ts';
import { escaped, oneLine, printable } from '../text/printable.ts';
import type { Secrets } from '../text/secrets.ts';
import { grouped } from '../text/words.ts';
import type { TestEvent } from './events.ts';
import { type Failure, isFailure, type Outcome, severity, type TestResult } from './outcome.ts';

/** The tests of one run. */
export interface Outcomes {
  tests: Map<string, TestResult>;
  /** The ids that were selected, in the order that pytest meant to run them. */
  sequence: string[];
  /** Whether collection ended, so that a test that is missing really is absent. */
  collected: boolean;
}

type Report = Extract<TestEvent, { kind: 'report' }>;
type Execution = Pick<TestResult, 'outcome' | 'failure' | 'output'> & { rerun?: boolean };

/** Folds the probe's events into one result for each test, as they arrive. */
export class OutcomeFold {
  finished = 0;
  failed = 0;
  private readonly byRawId = new Map<string, TestResult>();
  private readonly tests = new Map<string, TestResult>();
  private readonly sequence: string[] = [];
  private readonly running = new Map<string, { test: TestResult; execution: Execution }>();
  /** Each selection of a test is owed a finish, so a second session cannot hide behind the first. */
  private readonly owed = new Map<TestResult, number>();
  private textBytes = 0;
  private cut = false;

  constructor(private readonly secrets: Secrets) {}

  get selected(): number {
    return this.sequence.length;
  }

  get oldestRunning(): string | undefined {
    return this.running.values().next().value?.test.id;
  }

  add(event: TestEvent): void {
    if (event.kind === 'cut') {
      this.cut = true;
      return;
    }
    if (event.kind === 'items') {
      for (const [id, ordinal] of event.tests) this.collect(this.testFor(id, ordinal), event.selected);
      return;
    }
    const test = this.testFor(event.id, 0);
    const key = event.session + event.id;
    if (event.kind === 'module') {
      test.module = true;
      this.settle(test, {
        outcome: event.outcome === 'failed' ? 'error' : 'skipped',
        failure: this.clean(event.failure),
      });
    } else if (event.kind === 'start') {
      if (event.worker) test.worker = oneLine(event.worker);
      this.spend(this.running.size > 1000 ? key.length + 1000 : 0);
      this.running.set(key, { test, execution: { outcome: 'not-run' } });
    } else if (event.kind === 'report') {
      const execution = this.running.get(key)?.execution ?? { outcome: 'not-run' };
      this.report(test, execution, event);
      // A dead xdist worker sends no finish.
      if (event.when === '???' || !this.running.has(key)) this.finish(key, test, execution);
    } else {
      const execution = this.running.get(key)?.execution;
      if (execution) this.finish(key, test, execution);
    }
  }

  /** `inFlight` is the outcome of a test that began and never ended. */
  result(inFlight: Outcome, collected: boolean): Outcomes {
    for (const { test, execution } of this.running.values()) {
      this.settle(test, inFlight === 'not-run' && isFailure(execution.outcome) ? execution : { outcome: inFlight });
    }
    for (const [test, debt] of this.owed) if (debt > 0 && !isFailure(test.outcome)) test.outcome = 'not-run';
    return { tests: this.tests, sequence: this.sequence, collected: collected && !this.cut };
  }

  private collect(test: TestResult, selected: boolean): void {
    if (test.outcome === 'absent') test.outcome = 'deselected';
    if (!selected) return;
    this.spend(8);
    this.sequence.push(test.id);
    this.owe(test, 1);
  }

  private report(test: TestResult, execution: Execution, event: Report): void {
    test.seconds += event.seconds;
    // The words of pytest-rerunfailures and pytest-retry.
    if (event.outcome === 'rerun' || event.outcome === 'retried') {
      test.reruns = (test.reruns ?? 0) + 1;
      execution.rerun = true;
      // A pass whose teardown is being retried is no result yet, nor are the subtests of a call that is.
      if (event.when === 'call' || !isFailure(execution.outcome))
        Object.assign(execution, { outcome: 'not-run', failure: undefined });
      return;
    }
    const outcome = outcomeOf(event);
    // A teardown error after a failure, or a parent's pass after a failed subtest, changes nothing.
    if (execution.outcome !== 'not-run' && severity(outcome) <= severity(execution.outcome)) return;
    execution.outcome = outcome;
    execution.failure = event.failure && this.clean(event.failure);
    // Output of passing tests is a nicety, so it gives way long before the limit.
    if (event.output && this.textBytes < LIMITS.runTextBytes / 8) execution.output = this.keepOutput(event.output);
  }

  private finish(key: string, test: TestResult, execution: Execution): void {
    this.running.delete(key);
    if (execution.rerun && execution.outcome === 'not-run') return;
    this.finished += 1;
    if (isFailure(execution.outcome)) this.failed += 1;
    this.settle(test, execution);
    this.owe(test, -1);
  }

  /** xdist workers may finish a test before the first of them has listed it, so a debt can be negative for a while. */
  private owe(test: TestResult, change: number): void {
    const debt = (this.owed.get(test) ?? 0) + change;
    if (debt === 0) this.owed.delete(test);
    else this.owed.set(test, debt);
  }

  private settle(test: TestResult, { outcome, failure, output }: Execution): void {
    const undecided = test.outcome === 'absent' || test.outcome === 'deselected';
    if (!undecided && severity(outcome) <= severity(test.outcome)) return;
    test.outcome = outcome;
    if (failure) test.failure = failure;
    if (output) test.output = output;
  }

  private testFor(rawId: string, ordinal: number): TestResult {
    const known = this.byRawId.get(rawId);
    if (known) {
      known.ordinal ||= ordinal;
      return known;
    }
    if (this.tests.size >= LIMITS.tests) throw tooMuch(`more than ${grouped(LIMITS.tests)} tests`);
    const masked = this.secrets.maskId(rawId);
    // Its number must not depend on which other cases run, or in what order.
    let id = oneLine(masked) + (masked !== rawId && ordinal ? `#${ordinal}` : '');
    while (this.tests.has(id)) id += `#${ordinal || this.tests.size}`;
    this.spend(rawId.length);
    const test: TestResult = { id, outcome: 'absent', ordinal, seconds: 0 };
    this.byRawId.set(rawId, test);
    this.tests.set(id, test);
    return test;
  }

  private clean({ type, message, place, compared, imported, text = '', output = '' }: Failure): Failure {
    const failure: Failure = {
      type: this.keep(oneLine(type)),
      message: this.keep(printable(message)),
      place: place && oneLine(place.slice(0, 1000)),
      ...(compared && { compared: [this.keep(escaped(compared[0])), this.keep(escaped(compared[1]))] }),
    };
    // Past half the limit a failure keeps its message alone; the log still has the rest.
    if (this.textBytes > LIMITS.runTextBytes / 2) return failure;
    return {
      ...failure,
      ...(text && { text: this.keep(printable(text)) }),
      ...(imported?.length && { imported: imported.map((name) => this.keep(oneLine(name))) }),
      ...(output && { output: this.keepOutput(output) }),
    };
  }

  private keep(text: string): string {
    this.spend(text.length);
    return this.secrets.mask(text);
  }

  private keepOutput(text: string): string {
    this.spend(text.length);
    return maskWholeOutput(this.secrets, printable(text));
  }

  private spend(bytes: number): void {
    this.textBytes += bytes;
    if (this.textBytes > LIMITS.runTextBytes)
      throw tooMuch(`more than ${LIMITS.runTextBytes >> 20} MB of test ids and messages`);
  }
}

function outcomeOf({ when, outcome, xfail }: Report): Outcome {
  if (when === '???') return 'crashed';
  if (outcome === 'passed') return xfail ? 'xpassed' : 'passed';
  if (outcome === 'skipped') return xfail ? 'xfailed' : 'skipped';
  return when === 'call' ? 'failed' : 'error';
}

function tooMuch(what: string) {
  return incomplete('limit-exceeded', `The run reported ${what}.`, 'Run a part of the suite at a time.');
}
