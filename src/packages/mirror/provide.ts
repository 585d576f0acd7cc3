import { incomplete } from '../../error.ts';
import { SETUP_PROGRAMS } from '../../project/index.ts';
import type { Job, Side } from '../../side/index.ts';
import { plural } from '../../text/words.ts';
import { recorded, recordOf, stampOf } from './record.ts';

export interface MirrorOptions {
  job: Job;
  /** Another Python minor will do. */
  allowsOtherPython: boolean;
  /** What could not be matched last time is tried again. */
  retries: boolean;
  /** A question for a person. Absent where there is no terminal. */
  ask?(question: string): Promise<boolean>;
  /** One more agent on the checkout, since the local side's own may be busy with the tests. */
  connectHere(): Promise<Side>;
}

/** Has the side's runs use its mirror, which is made first unless the last one still holds. */
export async function provide(side: Side, options: MirrorOptions): Promise<void> {
  const { job, allowsOtherPython, retries } = options;
  if (!side.localPython?.hasPytest) {
    const message = `${side.name} cannot get a mirror, since no Python with pytest was found on this machine.`;
    const hint = `Activate the project's environment, or set "local": { "python": … } in hosts.json.`;
    throw incomplete('mirror-failed', message, hint);
  }
  const stamp = stampOf(side, job);
  const last = side.python?.hasPytest ? recorded(side, stamp) : undefined;
  const fallsShort = last?.otherPython ? retries || !allowsOtherPython : retries && !!last?.unmatched.length;
  if (last && !fallsShort) {
    side.mirror = { ...last, reused: true };
    return;
  }
  const { build } = await import('./build.ts');
  side.mirror = await build(side, options);
  await side.mirroring.finish(recordOf(stamp, side.mirror));
  const { python, packages } = side.mirror;
  job.progress.notice(`Made a mirror on ${side.name}, with ${python} and ${plural(packages, 'package')}.`);
}

/** For a side that has been synced again: nothing was installed here since, and nobody has replaced its mirror. */
export function isCurrent(side: Side, job: Job): boolean {
  if (side.mirror) side.mirror.reused = true;
  return !!recorded(side, stampOf(side, job));
}

/** For a host without pytest. If it is to have no mirror, this notes its tools, which the suggested `setup` goes by. */
export async function offer(side: Side, { ask }: Pick<MirrorOptions, 'ask'>): Promise<boolean> {
  const { name, localPython, mirroring } = side;
  if (!localPython?.hasPytest) return false;
  const question = `${name} has no pytest. May twinrun make an environment like yours there? It installs your packages from the index that ${name} uses, or copies them from here.`;
  if (await ask?.(question)) return true;
  const minor = localPython.version.join('.');
  const programs = [...SETUP_PROGRAMS, `python${minor}`];
  mirroring.tools = await mirroring.survey({ wanted: `CPython ${minor}`, named: side.host?.python ?? null }, programs);
  return false;
}
