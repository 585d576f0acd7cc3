import { explainSides, simulatedSide, target, type World } from './sides.ts';

/** Its chance of failing, given whether the cause is at work and how many runs came before. */
export type Chance = (hasCause: boolean, run: number) => number;

const NAMES = Array.from({ length: 29 }, (_, index) => `SETTING_${index + 10}`);

/** mulberry32. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/**
 * `why` on a test that has just failed on a host and passed here. The sides differ in the umask and in 29 variables,
 * which one side or the other has. The seed picks the cause among those 30, unless it is `byUser`, which cannot be moved.
 * `runs` include the first comparison.
 */
export async function simulate(seed: number, chance: Chance, byUser = false) {
  const random = seededRandom(seed);
  const isOnHost = (name: string) => Number(name.slice(-1)) % 2 === 0;
  const name = NAMES[seed % 30];
  const hasCause = ({ umask, env, root }: World) =>
    byUser ? root : name ? name in env === isOnHost(name) : umask === 0o077;
  let runs = 2;
  const fails = (world: World) => random() < chance(hasCause(world), runs++);
  const having = (onHost: boolean) =>
    Object.fromEntries(NAMES.flatMap((each) => (isOnHost(each) === onHost ? [[each, 'x']] : [])));
  const failing = simulatedSide('remote', { umask: 0o077, root: byUser, env: having(true) }, fails);
  const passing = simulatedSide('local', { env: having(false) }, fails);
  const answer = await explainSides(target(undefined, random), failing, passing);
  const isRight = answer.kind !== 'narrowed' && answer.causes.join() === (name ? `env:${name}` : 'umask');
  return { ...answer, runs, isRight, blames: answer.causes.length > 0 };
}

export async function simulateMany(count: number, chance: Chance) {
  const all = [];
  for (let seed = 0; seed < count; seed += 1) all.push(await simulate(seed, chance));
  const share = (holds: (each: (typeof all)[number]) => boolean) => all.filter(holds).length;
  return {
    right: share(({ isRight }) => isRight),
    blamed: share(({ blames }) => blames),
    wrong: share(({ isRight, blames }) => blames && !isRight),
    narrowed: share(({ kind }) => kind === 'narrowed'),
    medianRuns: all.map(({ runs }) => runs).sort((a, b) => a - b)[count >> 1] as number,
  };
}
