import type { CiRun } from '../ci-run.ts';
import type { Header } from './header.ts';
import type { Installed } from './installs.ts';
import { isPin, nameAndVersion } from './pip.ts';

/** pytest's header drops "pytest-" from a name. These common plugins never had it. */
const UNPREFIXED = new Set(
  `anyio hypothesis faker typeguard time-machine requests-mock respx syrupy dash jaxtyping langsmith zarr nbval nbmake
   flaky pyfakefs platformdirs inline-snapshot xdoctest schemathesis ddtrace logfire allure-pytest betamax celery kgb
   seleniumbase sybil tavern testinfra teamcity-messages snapshottest jaraco-test napari npe2 hydra-core opik`.split(
    /\s+/,
  ),
);

type Packages = Pick<CiRun, 'packages' | 'packagesKnown' | 'guessedPackages' | 'notes'> & {
  plugins?: Record<string, string>;
};

/** What the job installed, corrected by pytest's header, which is from the process itself. */
export function packagesOf(installed: Installed, { core = [], plugins = [], python }: Header): Packages {
  const pinsOf = (words: string[]) => words.flatMap(nameAndVersion).filter(isPin);
  const [ran, had] = [new Map(pinsOf(core)).get('pytest'), installed.versions.get('pytest')];
  const isOther = !!ran && !!had && ran !== had;
  const versions = new Map(isOther ? [] : installed.versions);
  const packagesKnown = versions.size === 0 ? 'header' : installed.isWhole ? 'all' : 'installed';
  const guessed = new Set(isOther ? [] : installed.guessed);
  const named = pinsOf(plugins).map(([short, version]): [string, string] => {
    const names = [`pytest-${short}`, short];
    const known = names.find((name) => versions.get(name) === version) ?? names.find((name) => installed.own.has(name));
    const name = known ?? (UNPREFIXED.has(short) || short.includes('pytest') ? short : `pytest-${short}`);
    if (!known && name !== short && !versions.has(name)) guessed.add(name);
    else guessed.delete(name);
    return [name, version];
  });
  for (const [name] of pinsOf(core)) guessed.delete(name);
  for (const [name, version] of [...pinsOf(core), ...named]) if (!installed.own.has(name)) versions.set(name, version);
  return {
    packages: Object.fromEntries([...versions].sort(([a], [b]) => (a < b ? -1 : 1))),
    packagesKnown,
    ...(guessed.size > 0 && { guessedPackages: [...guessed].sort() }),
    plugins: python ? Object.fromEntries(named) : undefined,
    notes: isOther
      ? [
          `it installs pytest ${had} but runs ${ran}. The installed packages are ignored, as those of another environment.`,
        ]
      : [],
  };
}
