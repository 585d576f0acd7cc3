import { badInput } from '../error.ts';
import { why as explainAll } from '../explain/index.ts';
import { wordFinding } from '../report/index.ts';
import { listed } from '../text/words.ts';
import { withLastRun } from './again.ts';
import { commandLine } from './command-line.ts';
import { runComparison } from './comparison.ts';
import type { Context, Output } from './context.ts';
import { announceExperiments, unlessInterrupted, whyOptions } from './experiments.ts';
import { sendableFiles } from './next-commands.ts';
import { withSession } from './session.ts';
import { firstGiven } from './settings.ts';
import { withSandboxes } from './side-effects.ts';

/** Enough to see a test that fails one run in ten. */
const FIRST_REPEAT = 30;

export default async function why(
  given: Context,
): Promise<Output<'withheld' | 'experiments' | 'next' | 'log' | 'couldMiss' | 'again'>> {
  const { ci, from, again } = given.options;
  if (ci || from.length > 0) return (await import('./why-from.ts')).whyFrom(given);
  const stray = firstGiven(given.options, ['job', 'green']);
  if (stray) throw badInput('bad-usage', `--${stray} goes with a log.`, `Add --ci or --from FILE, or drop --${stray}.`);
  const context = again ? await withLastRun(given) : given;
  return withSession(context, async (session) => {
    const { result, tests, compared } = await runComparison(session, { keepOpen: true });
    const [local, ...hosts] = compared;
    const diverging = new Set(
      result.comparisons.flatMap(({ outcomes }) => outcomes?.diverging ?? []).map(({ id }) => id),
    );
    if (result.couldMiss) {
      const repeat = Math.max(FIRST_REPEAT, 5 * context.options.repeat);
      result.next = commandLine('why', session, { repeat });
    }
    if (diverging.size === 0 || !local?.side || !local.run) return { result, tests };

    const lacking = sendableFiles(result, session.options);
    if (lacking.length > 0)
      context.progress.notice(`A host lacks ${listed(lacking)}. To send that and skip the search: ${result.next}`);
    announceExperiments(context);
    const first = compared.flatMap(({ run }) => run ?? []);
    const here = { side: local.side, run: local.run };
    const options = await whyOptions(session, first, here);
    const differing = hosts.flatMap(({ side, run }, index) => {
      const rows = result.comparisons[index]?.outcomes?.diverging;
      return side && run && rows?.length ? [{ side, run, rows }] : [];
    });
    const { findings, runs, stopped = null, needsConsent } = await explainAll(here, differing, options);
    result.findings = result.findings.concat(findings.map(wordFinding));
    if (findings.length > 0 && findings.every(({ ruledOut }) => ruledOut.includes('ignored_file'))) {
      for (const side of result.sides) delete side.lacks;
      delete result.next;
    }
    const experiments = { runs: first.length * options.repeat + runs, stopped };
    const used = compared.flatMap(({ side }) => side ?? []);
    const consent = needsConsent ? { 'swap-packages': true } : {};
    const answered = withSandboxes({ ...result, experiments }, session, used, consent);
    return { result: unlessInterrupted(answered, session), tests };
  });
}
