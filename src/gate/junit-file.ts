import { readFileSync } from 'node:fs';
import { badInput } from '../error.ts';
import { oneLine } from '../text/printable.ts';
import { clip } from './evidence.ts';
import { RUN_AGAIN } from './rejection.ts';
import { real, statsOf, within } from './source.ts';
import { sha256 } from './stamp.ts';

const LARGEST = 256 * 1024 * 1024;

interface Claim {
  /** As the receipt spells it. */
  path: string;
  sha256: string;
  /** What that may mean here, likeliest first. */
  candidates: string[];
  /** No file outside these is opened. */
  folders: string[];
}

/** The JUnit file that a receipt vouches for. It may only be missing if a rerun is going to make up for it. */
export function readJunit(claim: Claim, rerun: boolean): { file: string; bytes: Buffer } | undefined {
  const name = clip(oneLine(claim.path));
  const allowed = claim.candidates.filter((file) => claim.folders.some((folder) => within(real(folder), file)));
  if (allowed.length === 0)
    throw badInput('junit-outside', `The receipt's JUnit file lies outside the project: ${name}.`, RUN_AGAIN);
  const present = allowed.filter((file) => statsOf(real(file))?.isFile());
  for (const file of present) {
    const bytes = (statsOf(real(file))?.size ?? 0) <= LARGEST ? readFileSync(file) : Buffer.alloc(0);
    // git may have changed the line ends on the way.
    const spellings = [bytes, Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')];
    if (spellings.some((content) => sha256(content) === claim.sha256.toLowerCase())) return { file, bytes };
  }
  if (present.length > 0)
    throw badInput('junit-changed', `The JUnit file ${name} has changed since the receipt was written.`, RUN_AGAIN);
  if (rerun) return undefined;
  const hint = 'On another checkout, copy it there too, or add --rerun to run the tests again and rebuild it.';
  throw badInput('junit-missing', `The receipt's JUnit file ${name} is missing.`, hint);
}
