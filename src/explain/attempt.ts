import { type Attempt, type Baselines, type Problem, spaceOf } from './problem.ts';
import { type Cause, fieldsOf, type Search, search, unlessItVaries } from './search/index.ts';
import { sharpen } from './sharpen.ts';

/** Breaks the passing start, else fixes the failing one, else guesses. `onFound` hears of a cause before it is sharpened. */
export async function attempt(
  problem: Problem,
  baselines: Baselines,
  onFound?: (cause: Cause) => void,
): Promise<Attempt> {
  const { target } = problem;
  const { failing, passing } = baselines;
  const broken = passing && (await search(target, await spaceOf(problem, baselines, passing)));
  let fixed: Search | undefined;
  if (failing && !broken?.cause) {
    // Some values can only be taken away where they are. Not so one that the passing side was seen to need.
    const needed = fieldsOf(broken?.setAside ?? []);
    const space = await spaceOf(problem, baselines, failing);
    const moves = space.moves.filter(({ approximate, field }) => !(approximate && needed.includes(field)));
    fixed = await search(target, { ...space, moves });
  }
  const searched = { ...baselines, broken, fixed, first: (broken ?? fixed) as Search };
  const found = broken?.cause ?? fixed?.cause ?? (await guess(problem, searched));
  if (!found) return searched;
  onFound?.(found);
  return { ...searched, cause: await sharpen(problem, baselines, found) };
}

async function guess(problem: Problem, searched: Attempt): Promise<Cause | undefined> {
  for await (const moves of problem.guesses?.(problem.target, searched) ?? []) {
    const searching = search(problem.target, { ...searched.first.space, moves, lazyTiers: [] });
    // That a test varies under a guess says nothing of a job which may never have had that value.
    const found = await (problem.reported ? unlessItVaries(searching) : searching);
    if (found?.cause) return found.cause;
  }
  return undefined;
}
