import { type Experiment, LIKENESS, type Needs, needsOf } from '../../experiment/index.ts';
import type { Uses } from '../../side/index.ts';
import { listed } from '../../text/words.ts';
import { readingIn, type Target } from '../search/index.ts';

/**
 * What the sandbox must leave open for a test to have the `wanted` outcome on one side. The other side's outcome is what
 * a seed or chance may give too, so it is blamed on the sandbox only as a `lastResort`, for which one control is enough.
 */
export function needsFor(
  target: Target,
  controls: Experiment[],
  wanted: 'good' | 'bad',
  lastResort = false,
): Promise<Needs> {
  return needsOf(target.runner, lastResort ? controls.slice(0, 1) : controls, (trial) => {
    const reading = readingIn(target, trial);
    if (reading === wanted) return LIKENESS.same;
    return reading === 'other' || lastResort ? LIKENESS.unlike : LIKENESS.known;
  });
}

/** Undefined unless the test needs the network. A host's name stands for the numbers that it may have had. */
export function servicesOf(needs: (Needs | undefined)[], uses: (Uses | undefined)[] = []): string[] | undefined {
  if (!needs.some((each) => each?.open.includes('network'))) return undefined;
  const portOf = (address: string) => /:\d+$/.exec(address)?.[0];
  const isRemote = (address: string) => !/^(?:localhost|127\.[\d.]+|\[?::1\]?|0\.0\.0\.0):\w+$/.test(address);
  const names = uses.flatMap((each) => each?.hosts ?? []).filter((name) => /^[a-z]/i.test(name) && isRemote(name));
  const isNamed = (address: string) => isRemote(address) && names.some((name) => portOf(name) === portOf(address));
  return [...new Set([...names, ...needs.flatMap((each) => each?.services ?? []).filter((each) => !isNamed(each))])];
}

export function describeServices(services: string[]): string {
  return services.length > 0
    ? `the test needs the service at ${listed(services)}`
    : 'the test needs the network or a socket';
}
