import { withLastRun } from './again.ts';
import { runComparison } from './comparison.ts';
import type { Context, Output } from './context.ts';
import { withStamping } from './stamping.ts';

export default async function compare(
  given: Context,
): Promise<Output<'next' | 'withheld' | 'gate' | 'couldMiss' | 'again'>> {
  const context = given.options.again ? await withLastRun(given) : given;
  if (context.options.watch) return (await import('./watch.ts')).watch(context);
  return withStamping(context, async (session, stamp) => {
    const { result, tests, compared } = await runComparison(session, { keepOpen: !!context.options.receipt });
    const runs = compared.flatMap(({ run }) => run ?? []);
    const sides = compared.flatMap(({ side }) => side ?? []);
    return { result: await stamp(result, runs, sides), tests };
  });
}
