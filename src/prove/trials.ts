import { type Bench, OutOfTime, type Reaction } from './bench.ts';
import type { Break } from './edits.ts';
import { isInert, isOpaque, type Survey, type Target, type Test } from './survey.ts';

/** Of the older tests that call a change, the quickest go first. The rest run only if nothing notices it. */
const OLDER_CALLERS = 20;

/** What the breaks have shown so far. */
export class Trials {
  readonly flaky = new Set<Test>();
  /** Targets for which no run is owed, to the new tests and to the whole suite. */
  readonly triedByNew = new Set<Target>();
  readonly triedByAll = new Set<Target>();
  private readonly biting = new Set<Test>();
  private readonly reactions = new Map<Break, Map<Test, Reaction>>();

  constructor(
    private readonly survey: Survey,
    unsteady: Set<string>,
  ) {
    for (const test of survey.tests) if (test.reruns || unsteady.has(test.id)) this.flaky.add(test);
  }

  /** Gives false when the budget ran out first. */
  async conduct(bench: Bench, tell: (target: Target, broken: Break) => void): Promise<boolean> {
    const { targets } = this.survey;
    const attempt = async (target: Target, choose: (broken: Break) => Test[]) => {
      for (const broken of target.breaks) {
        const tests = broken.kind === 'spare' && !this.needsSpare(target) ? [] : choose(broken);
        if (tests.length === 0) continue;
        tell(target, broken);
        this.record(target, broken, await bench.try(target, broken, tests));
      }
    };
    try {
      for (const target of targets) await attempt(target, () => this.callers(target));
      for (const target of targets) {
        await attempt(target, (broken) => this.otherNewTests(target, broken));
        this.triedByNew.add(target);
      }
      for (const target of targets) {
        await attempt(target, (broken) => this.remainingTests(target, broken));
        this.triedByAll.add(target);
      }
      return true;
    } catch (error) {
      if (error instanceof OutOfTime) return false;
      throw error;
    }
  }

  to(broken: Break): Map<Test, Reaction> {
    return this.reactions.get(broken) ?? new Map();
  }

  /** The first break of `target` that `test` caught. */
  caught(target: Target, test: Test): Break | undefined {
    if (this.flaky.has(test)) return undefined;
    return target.breaks.find((broken) => this.reactions.get(broken)?.get(test) === 'caught');
  }

  noticers(target: Target): Test[] {
    return this.survey.tests.filter((test) => this.caught(target, test));
  }

  /** Why the silence of `test` about `target` cannot be held against it. */
  doubt(target: Target, test: Test): Reaction | undefined {
    const all = target.breaks.flatMap((broken) => this.reactions.get(broken)?.get(test) ?? []);
    const lasting = all.find((reaction) => reaction === 'hung' || reaction === 'tripped');
    // An old body may behave as the new one does, so surviving it settles nothing.
    const settling = target.breaks.filter(({ kind }) => kind !== 'old' || target.breaks.length === 1);
    const settled = settling.some((broken) => this.reactions.get(broken)?.get(test) === 'survived');
    return lasting ?? (settled ? undefined : all.find((reaction) => reaction !== 'survived'));
  }

  /** Whether a break of `target` could make `test` fail. */
  couldNotice(target: Target, test: Test): boolean {
    const { trace } = test;
    if ((test.outcome !== 'passed' && test.outcome !== 'xpassed') || this.flaky.has(test) || isInert(test))
      return false;
    if (target.callers.has(test) || !trace) return true;
    // A linter's item, or a test that reads the source, would object to the text of a break and not to its effect.
    if (trace.kind === 'other') return false;
    if (isOpaque(test)) return true;
    if (trace.production === 0 && trace.outside.includes('file') && target.kind === 'function') return false;
    return target.ran && (trace.production > 0 || trace.reading?.unseen !== false);
  }

  private callers(target: Target): Test[] {
    const open = [...target.callers].filter((test) => this.couldNotice(target, test) && !this.caught(target, test));
    if (!open.some(({ isNew }) => isNew) && this.noticers(target).length > 0) return [];
    const older = open.filter(({ isNew }) => !isNew).sort((a, b) => a.seconds - b.seconds);
    const waiting = new Set(older.slice(OLDER_CALLERS));
    return open.filter((test) => !waiting.has(test));
  }

  /** A test that was not seen to call a change may still depend on it, through a cache or a subprocess. */
  private otherNewTests(target: Target, broken: Break): Test[] {
    const known = this.to(broken);
    const noticed = this.noticers(target).length > 0;
    const isOwed = (test: Test) => !noticed || !this.biting.has(test);
    return this.survey.tests.filter(
      (test) => test.isNew && !known.has(test) && this.couldNotice(target, test) && isOwed(test),
    );
  }

  /** All of them run together, as one may need what another leaves behind. */
  private remainingTests(target: Target, broken: Break): Test[] {
    if (this.noticers(target).length > 0) return [];
    const known = this.to(broken);
    const able = this.survey.tests.filter((test) => this.couldNotice(target, test));
    if (able.some((test) => known.get(test) === 'dependent')) return this.survey.tests.filter((test) => !test.module);
    return able.some((test) => !known.has(test)) ? able.filter((test) => known.get(test) !== 'hung') : [];
  }

  private needsSpare(target: Target): boolean {
    return this.survey.tests.some((test) => this.doubt(target, test) === 'unusable' && !this.caught(target, test));
  }

  private record(target: Target, broken: Break, reactions: Map<Test, Reaction>): void {
    const known = this.to(broken);
    for (const [test, reaction] of reactions) {
      if (!this.couldNotice(target, test)) continue;
      known.set(test, reaction);
      if (reaction === 'caught') this.biting.add(test);
      if (reaction === 'flaky') this.flaky.add(test);
    }
    this.reactions.set(broken, known);
  }
}
