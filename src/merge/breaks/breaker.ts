import type { Experiment, Trial } from '../../experiment/index.ts';
import { caseKey, isFailure, type TestResult } from '../../outcomes/index.ts';
import { together } from '../../together.ts';
import { type Break, sourceWith, type Unit } from '../patch/edits.ts';
import { isOpaque, isVacuous, type Test } from '../survey/inventory.ts';
import { allPass, alone, hasFailure, type Trials } from './trials.ts';

/**
 * What one break showed about one test.
 * - `unusable`: the broken code could not be imported, or the test did not run.
 * - `behind`: another test hung before its turn came.
 * - `dependent`: in this company it fails without the break too.
 * - `tripped`: it checks nothing, and only fell over the trivial value.
 */
export type Reaction = 'caught' | 'survived' | 'unusable' | 'hung' | 'behind' | 'flaky' | 'dependent' | 'tripped';

type Seen = 'failed' | Extract<Reaction, 'survived' | 'unusable' | 'hung' | 'tripped'>;

export const NOT_LOADED = /^(?:ImportError|ModuleNotFoundError|SyntaxError|IndentationError)$/;
const WRONG_TYPE = /^(?:TypeError|AttributeError)$/;
/** It does nothing, and has what a linter, a formatter or a type checker could object to in a break. */
const BAD_STYLE = `
def _twinrun_unused( ) -> int :
    import os,sys
    unused=undefined
    return None
    return ''
del _twinrun_unused
`;

/** Runs tests against broken code. Any number of breaks may be asked for at once. */
export class Breaker {
  constructor(private readonly trials: Trials) {}

  /** Whether all of `tests` pass with the break. They run in that order, until one does not. */
  async survives(unit: Unit, broken: Break, tests: Test[]): Promise<boolean> {
    const experiment = this.untilFailure(unit, broken, tests);
    return !hasFailure(await this.trials.run({ ...experiment, expects: (trial) => !hasFailure(trial) }));
  }

  /** The same for an answer that blocks nothing: a failure counts beside other runs, and with fewer files collected. */
  async survivesQuickly(unit: Unit, broken: Break, tests: Test[]): Promise<boolean> {
    const { trials } = this;
    const experiment = this.untilFailure(unit, broken, tests);
    const fewer = trials.withFewerFiles(experiment);
    const { results } = await trials.run(fewer);
    const failed = tests.filter(({ id }) => isFailure(results.get(id)?.outcome ?? 'absent'));
    if (fewer !== experiment && failed.length > 0) {
      // Most breaks are caught by the same test, and so share this run.
      const control = trials.withFewerFiles(this.experiment(unit, undefined, failed));
      if (allPass(await trials.controlOf(control))) return false;
    }
    return !hasFailure(await trials.run(experiment));
  }

  /** A catch is a test that fails twice with the break, and passes in the same company without it. */
  async try(unit: Unit, broken: Break, tests: Test[]): Promise<Map<Test, Reaction>> {
    const trial = await this.trials.run(this.experiment(unit, broken, tests));
    const first = seenBy(tests, trial, broken);
    const hung = tests.filter((test) => first.get(test) === 'hung');
    if (hung.length > 0) {
      const reactions = new Map<Test, Reaction>(hung.map((test) => [test, 'hung']));
      const outcomes = tests.map(({ id }) => trial.results.get(id)?.outcome);
      for (const [index, test] of tests.entries())
        if (outcomes[index] === 'not-run' && outcomes.includes('timeout')) reactions.set(test, 'behind');
      const rest = tests.filter((test) => !reactions.has(test));
      return new Map([...reactions, ...(rest.length > 0 ? await this.try(unit, broken, rest) : [])]);
    }
    const failed = tests.filter((test) => first.get(test) === 'failed');
    if (failed.length > 0) {
      const [again, control] = await this.confirm(unit, broken, tests, trial);
      const isSteady = tests.every((test) => again.get(test) === first.get(test));
      // A test that has just disagreed may be flaky, and must not gain by a second try.
      if (!isSteady || failed.some((test) => control.get(test) !== 'survived'))
        return this.tryInTurn(unit, broken, tests, trial.hadCompany ? [] : [first], isSteady ? 2 : 4);
    }
    return new Map([...first].map(([test, seen]): [Test, Reaction] => [test, seen === 'failed' ? 'caught' : seen]));
  }

  /**
   * The second failing run and the control, with only these tests' files collected where that pays. `first` had
   * everything collected. Load can fail a test, so one of the two failures must come with no other run beside it.
   */
  private async confirm(unit: Unit, broken: Break, tests: Test[], first: Trial) {
    const { trials } = this;
    const second = trials.withFewerFiles(this.experiment(unit, broken, tests));
    const [again, control] = await together([
      trials.run(first.hadCompany ? alone(second) : second, '1'),
      trials.run(trials.withFewerFiles(this.experiment(unit, undefined, tests, BAD_STYLE))),
    ]);
    return [seenBy(tests, again, broken), seenBy(tests, control)] as const;
  }

  /** Without shortcuts. It adds to `runs` until one has no failure, or there are `most`. */
  private async tryInTurn(unit: Unit, broken: Break, tests: Test[], runs: Map<Test, Seen>[], most: number) {
    const see = async (change: Break | undefined, draw: number, ending = '') => {
      const experiment = alone(this.experiment(unit, change, tests, ending));
      // An earlier run with the same draw is remembered, and may have had company.
      const known = await this.trials.run(experiment, String(draw));
      return seenBy(tests, known.hadCompany ? await this.trials.run(experiment, `${draw} alone`) : known, change);
    };
    while (runs.length < most && runs.every((run) => [...run.values()].includes('failed')))
      runs.push(await see(broken, runs.length));
    // The control's file is rewritten and spoilt too, so that nothing but the break's effect sets the runs apart.
    const control = runs.length > 1 ? await see(undefined, 0, BAD_STYLE) : undefined;
    const isInDoubt = (test: Test) => runs[0]?.get(test) === 'failed' && control?.get(test) !== 'survived';
    const plain = control && tests.some(isInDoubt) ? await see(undefined, 0) : undefined;
    const reactionOf = (test: Test): Reaction => {
      const [seen = 'unusable', again = seen] = new Set(runs.map((run) => run.get(test)));
      if (seen !== again) return [seen, again].sort().join() === 'failed,survived' ? 'flaky' : 'unusable';
      if (seen !== 'failed') return seen;
      if (!isInDoubt(test)) return 'caught';
      // A test that objects to harmless text has not noticed what the break does.
      return plain?.get(test) === 'survived' ? 'survived' : 'dependent';
    };
    return new Map(tests.map((test) => [test, reactionOf(test)]));
  }

  private untilFailure(unit: Unit, broken: Break, tests: Test[]): Experiment {
    const experiment = this.experiment(unit, broken, tests);
    const probe = { plugin: { module: 'trial', oneFailureIsEnough: true } };
    return { ...experiment, step: 'breaking changed lines', probe, isOneRun: true };
  }

  private experiment(unit: Unit, broken: Break | undefined, tests: Test[], ending = ''): Experiment {
    const label = broken ? `breaking ${unit.name} in ${unit.file} (${broken.label})` : `${unit.file} unbroken`;
    const patch = { [unit.file]: sourceWith(unit, broken) + ending };
    return this.trials.on(patch, tests, 'breaking changed functions', label);
  }
}

/** The notes name the tests that failed while they were importing a module. */
function seenBy(tests: Test[], { results, notes, receipt, unloadable }: Trial, broken?: Break): Map<Test, Seen> {
  const importing = new Set([...notes].map(([id, ordinal]) => caseKey({ id, ordinal: Number(ordinal) })));
  const see = (test: Test): Seen => {
    const result = results.get(test.id);
    if (!result || result.module || receipt?.source?.foreign.length || importing.has(caseKey(result)))
      return 'unusable';
    const seen = seenIn(result, test, broken);
    // A subprocess will have met the same error on import.
    return seen === 'failed' && (unloadable || importing.size > 0) && isOpaque(test) ? 'unusable' : seen;
  };
  return new Map(tests.map((test) => [test, see(test)]));
}

function seenIn({ outcome, failure }: TestResult, test: Test, broken: Break | undefined): Seen {
  if (outcome === 'timeout' || outcome === 'crashed') return 'hung';
  if (!isFailure(outcome)) return outcome === 'passed' || outcome === 'xpassed' ? 'survived' : 'unusable';
  const type = failure?.type ?? '';
  // An old body may use names that the change removed.
  if (NOT_LOADED.test(type) || (broken?.kind === 'old' && type === 'NameError')) return 'unusable';
  if (broken?.kind === 'old' || test.trace?.reading?.checked !== false) return 'failed';
  // With no check of its own, a test may still count on the project's code to raise.
  return (isVacuous(test) ? type !== 'AssertionError' : WRONG_TYPE.test(type)) ? 'tripped' : 'failed';
}
