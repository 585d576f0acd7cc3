import { normaliseName } from '../../project/index.ts';
import { type Receipt, versionOf } from '../../receipt/index.ts';
import type { CiRun } from '../../saved/index.ts';
import type { Package } from '../../side/index.ts';

/** `pip freeze` leaves these out, and no installer is asked for them. */
const UNLISTED = ['pip', 'setuptools', 'wheel'];

interface JobPackages {
  /** This machine's, with all that the log says of them. */
  versions: Record<string, string>;
  /** Those that the run imported here and that the log is silent on. The job may have lacked any. */
  doubtful: string[];
  plugins?: Record<string, string>;
}

export function jobPackages(ci: CiRun, own: Receipt, installed: Package[]): JobPackages {
  const { versions: here = {}, imported = [] } = own.packages ?? {};
  const plugins = ci.receipt.plugins && respelt(ci.receipt.plugins, ci, own.plugins ?? {});
  // A name of conda's or Debian's may be a C library's, or a stranger's on an index.
  const isUsable = ([name]: [string, string]) =>
    !ci.guessedPackages?.includes(name) || versionOf(here, name) || versionOf(plugins ?? {}, name);
  const listed = Object.fromEntries(Object.entries(respelt(ci.packages, ci, own.plugins ?? {})).filter(isUsable));
  const logged = { ...listed, ...ci.receipt.packages?.versions };
  const unlisted = Object.keys(here).filter((name) => !versionOf(logged, name));
  const byName = new Map(installed.map((each) => [each.name, each]));
  // The project's own package is installed from its folder, under a version that says nothing.
  const isOwn = (name: string) => !!byName.get(name)?.editable;
  const isWhole = ci.packagesKnown === 'all' && !ci.guessedPackages;
  const isLackedPlugin = (name: string) =>
    !!plugins && !!versionOf(own.plugins ?? {}, name) && !versionOf(plugins, name);
  const isLacked = (name: string) => {
    if (isOwn(name)) return false;
    if (ci.receipt.packages || isLackedPlugin(name)) return true;
    return isWhole && !UNLISTED.includes(name) && !!byName.get(name)?.fromIndex;
  };
  const kept = unlisted.filter((name) => !isLacked(name));
  const needed = new Set(['pytest', ...Object.keys(logged).filter((name) => logged[name] === here[name])]);
  for (const name of needed)
    for (const [each, , applies] of byName.get(name)?.requires ?? []) if (applies) needed.add(normaliseName(each));
  const unchanged = [...kept, ...Object.keys(here).filter(isOwn)];
  return {
    plugins,
    versions: { ...logged, ...Object.fromEntries(unchanged.map((name) => [name, here[name] as string])) },
    doubtful: isWhole ? [] : kept.filter((name) => imported.includes(name) && !needed.has(name) && !isOwn(name)),
  };
}

/** pytest's header drops "pytest-" from a plugin's name, and the reader of the log may have put it back in error. */
function respelt(versions: Record<string, string>, ci: CiRun, here: Record<string, string>): Record<string, string> {
  const spell = (name: string) => {
    const short = name.replace(/^pytest-/, '');
    return ci.guessedPackages?.includes(name) &&
      versionOf(here, short) &&
      !versionOf(here, name) &&
      !versionOf(ci.packages, short)
      ? short
      : name;
  };
  return Object.fromEntries(Object.entries(versions).map(([name, version]) => [spell(name), version]));
}
