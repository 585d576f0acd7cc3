import { plural } from '../../text/words.ts';
import { defineField, type FieldComparison } from '../field.ts';

type Versions = Record<string, string>;

export const packages = defineField({
  id: 'packages',
  weight: 70,
  show: ({ versions }) => plural(Object.keys(versions).length, 'package'),
  compare: (local, remote) =>
    compareVersions(local.versions, remote.versions, [...(local.imported ?? []), ...(remote.imported ?? [])]),
  decision: () => ({
    first: 'Install the same versions on both sides, starting with those that the run imported',
    notYet: 'Loosening the assertion',
  }),
  brief: { first: 'Install one version on both sides', notYet: 'Loosening the assertion' },
});

export const plugins = defineField({
  id: 'plugins',
  weight: 60,
  show: (versions) => plural(Object.keys(versions).length, 'plugin'),
  compare: (local, remote) => compareVersions(local, remote, []),
  decision: () => ({
    first: 'Install the same pytest plugins, or turn the odd one off with -p no:NAME',
    notYet: 'Rewriting fixtures',
  }),
});

export function differingPackages(local: Versions, remote: Versions): string[] {
  return Object.keys({ ...local, ...remote })
    .filter((name) => versionOf(local, name) !== versionOf(remote, name))
    .sort();
}

/** Imported packages come first, and among them those that both sides have. */
function compareVersions(local: Versions, remote: Versions, imported: string[]): FieldComparison {
  const rank = (name: string) =>
    (imported.includes(name) ? 0 : 2) + (versionOf(local, name) && versionOf(remote, name) ? 0 : 1);
  const names = differingPackages(local, remote).sort((a, b) => rank(a) - rank(b));
  const version = (side: Versions, name: string) => (versionOf(side, name) ? `${name} ${side[name]}` : `no ${name}`);
  if (names.length === 0) return { status: 'same' };
  return {
    status: 'differs',
    details: names.map((name) => ({ local: version(local, name), remote: version(remote, name), package: name })),
  };
}

/** A package may be called `constructor`. */
export function versionOf(versions: Versions, name: string): string | undefined {
  return Object.hasOwn(versions, name) ? versions[name] : undefined;
}
