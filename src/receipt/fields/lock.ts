import { listed } from '../../text/words.ts';
import { defineField } from '../field.ts';
import type { Receipt } from '../schema.ts';
import { versionOf } from './packages.ts';

type Lock = NonNullable<Receipt['lock']>;

export const lock = defineField({
  id: 'lock',
  show: ({ hash, broken = [] }) =>
    `${hash ?? 'missing'}${broken.length > 0 ? ` (${broken.length} not as pinned)` : ''}`,
  compare(local, remote, [here, there]) {
    if (!local.hash && !remote.hash) return 'unknown';
    const unsent = [...unsentLocks(here, there), ...unsentLocks(there, here)];
    if (unsent.length > 0) return { status: 'unknown', note: `git ignores ${listed(unsent)}, so only one side has it` };
    const allFiles = (side: Lock) =>
      Object.values(side.files ?? {})
        .sort()
        .join();
    if (local.hash !== remote.hash || (local.files && remote.files && allFiles(local) !== allFiles(remote)))
      return 'differs';
    const [left, right] = [brokenPins(local), brokenPins(remote)];
    if (local.broken && remote.broken && left.join() !== right.join()) {
      const names = new Set([...local.broken, ...remote.broken].map(({ name }) => name));
      const details = [...names].map((name) => ({
        local: pinState(local, name, here),
        remote: pinState(remote, name, there),
      }));
      return { status: 'differs', details: details.filter((pin) => pin.local !== pin.remote) };
    }
    const unparsed = [...new Set([local, remote].flatMap((side) => side.unreadable ?? []))];
    const unreadable = unparsed.length > 0 ? `pins not checked: ${listed(unparsed)} could not be parsed` : undefined;
    const broken = [...new Set([...left, ...right])];
    const notes = [
      broken.length > 0 ? `installed in another version than pinned: ${listed(broken)}` : unreadable,
      !local.broken !== !remote.broken && 'pins were checked on one side only',
    ];
    return { status: 'same', note: notes.filter(Boolean).join('; ') || undefined };
  },
  decision: () => ({
    first: 'Reinstall both sides from one lock file',
    notYet: 'Asking a model to make the test pass',
  }),
  brief: { first: 'Reinstall both from one lock file', notYet: 'Asking a model for a fix' },
});

/** Libraries often keep their lock file out of git. That a copy then lacks it says nothing of what is installed. */
function unsentLocks(own: Receipt, other: Receipt): string[] {
  const theirs = other.lock?.files;
  if (!theirs) return [];
  return Object.keys(own.lock?.files ?? {}).filter(
    (file) => own.ignored_file?.includes(file) && !Object.hasOwn(theirs, file),
  );
}

function brokenPins(side: Lock): string[] {
  return (side.broken ?? []).map(({ name }) => pinState(side, name));
}

function pinState({ broken = [] }: Lock, name: string, { packages }: Receipt = {}): string {
  const pin = broken.find((candidate) => candidate.name === name);
  if (pin) return `${name} ${pin.installed} (pinned ${pin.pinned.join(' or ')})`;
  const version = packages && versionOf(packages.versions, name);
  return version ? `${name} ${version}` : packages ? `no ${name}` : `${name} as pinned`;
}
