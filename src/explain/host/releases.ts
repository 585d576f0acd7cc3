import { PYTHON } from '../../packages/index.ts';
import { versionOf } from '../../receipt/index.ts';
import type { Finding } from '../../result/index.ts';
import { type Cause, confirm, experimentOf, type Target } from '../search/index.ts';
import { companionsIn, findRelease, type Span } from '../search/release-bisection.ts';
import type { Baselines } from './baselines.ts';
import type { OtherCauses } from './other-causes.ts';
import { type DescribedSides, packagesOf } from './versions.ts';

/** A cause with one package that both sides have gets its last good and first bad release, where an index lists them. */
export type Bisected = Cause & { releases?: Finding['releases'] };

/** A cause that is all that breaks the failing side can be bisected with that side's index as well. */
export function spanOnFailingSide({ failing }: Baselines, mended: OtherCauses['mended']): Span | undefined {
  if (!failing.swaps || !mended) return undefined;
  const asItIs = experimentOf(failing, []);
  const passing = { ...asItIs, conditions: { ...asItIs.conditions, packages: mended.conditions.packages } };
  return { swaps: failing.swaps, failing: asItIs, passing };
}

export async function withRelease(
  target: Target,
  sides: DescribedSides,
  cause: Cause,
  other?: Span,
  mayRename = true,
): Promise<Bisected> {
  const { failing, passing } = sides;
  const [name = '', ...more] = packagesOf(cause) ?? [];
  const [good, bad] = [passing, failing].map(({ receipt }) => versionOf(receipt.packages?.versions ?? {}, name));
  if (!good || !bad || more.length > 0) return cause;
  const { swaps } = cause.space.mends ? failing : passing;
  const spans: Span[] = swaps ? [{ swaps, failing: cause.failing, passing: cause.passing }] : [];
  // This machine's index comes first.
  if (other && !cause.space.mends) spans.splice(other.swaps.own.side.host ? 1 : 0, 0, other);
  for (const span of spans) {
    const found = await findRelease(target, span, name, good, bad);
    if (!found) continue;
    if ('package' in found) return { ...cause, releases: [found] };
    // Only a release in between could part the package from its companion.
    const [companion = PYTHON, ...others] = companionsIn(found, name);
    if (!mayRename || companion === PYTHON || others.length > 0) break;
    if (!(await confirm(target, found.failing, found.passing))) break;
    const moves = cause.moves.map((move) => (move.part === name ? { ...move, part: companion } : move));
    return withRelease(target, sides, { ...cause, moves }, other, false);
  }
  return cause;
}
