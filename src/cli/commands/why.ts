import { why as explainAll } from '../../diagnose/index.ts';
import { plural } from '../../text/words.ts';
import { compareSides } from '../comparison.ts';
import { labOptions, unlessInterrupted } from '../experiments.ts';
import type { Answer, Invocation } from '../invocation.ts';
import { withSession } from '../session.ts';

export default function why(invocation: Invocation): Promise<Answer> {
  return withSession(invocation, async (session) => {
    const compared = await compareSides(invocation, session, { keepOpen: true });
    const { result, local, hosts } = compared;
    const diverging = new Set(
      result.comparisons.flatMap(({ outcomes }) => outcomes?.diverging.map(({ id }) => id) ?? []),
    );
    if (diverging.size === 0 || !local.side || !local.run) return compared;

    invocation.terminal.notice(
      `To explain ${plural(diverging.size, 'test')}, twinrun now reruns tests on both sides, some with variables unset. ` +
        'Ctrl-C stops that and shows what is known.',
    );
    const first = [local, ...hosts].flatMap(({ run }) => run ?? []);
    const options = {
      ...labOptions(invocation, session, first, { side: local.side, run: local.run }),
      repeat: invocation.options.repeat,
    };
    const experiments = { runs: first.length * options.repeat, stopped: null as string | null };
    for (const [index, comparison] of result.comparisons.entries()) {
      const host = hosts[index];
      if (!host || comparison.verdict !== 'diverge') continue;
      const { findings, runs, stopped } = await explainAll(local, host, comparison, options);
      result.findings = result.findings.concat(findings);
      experiments.runs += runs;
      experiments.stopped ??= stopped ?? null;
    }
    return { ...compared, result: unlessInterrupted({ ...result, experiments }, invocation) };
  });
}
