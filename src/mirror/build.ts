import { incomplete, refused } from '../error.ts';
import type { Mirror } from '../result/index.ts';
import type { Platform, Side } from '../side/index.ts';
import { plural } from '../text/words.ts';
import { gather } from './gather.ts';
import type { MirrorOptions } from './provide.ts';

/** Finds or gets the Python, gathers the packages in a store, and links them into an environment. */
export async function build(side: Side, options: MirrorOptions): Promise<Mirror> {
  const here = await options.connectHere();
  try {
    await here.chooseEnvironment(side.localPython?.executable);
    return await buildFrom(here, side, options);
  } finally {
    await here.close();
  }
}

async function buildFrom(here: Side, side: Side, options: MirrorOptions): Promise<Mirror> {
  const { progress, secrets } = options.job;
  const { mirroring } = side;
  const { python: local } = await here.mirroring.survey({ wanted: '', named: here.python?.executable ?? null });
  if (!local || !here.packages || !here.python) throw noPython(here.name);
  const search = {
    wanted: releaseOf(local),
    named: side.onThisMachine ? local.executable : (side.host?.python ?? null),
  };
  progress.stage(side.name, `making a mirror with ${minorOf(local)}`);
  const { python, store: folder, obstacle } = await mirroring.prepare(search);
  if (!python) throw noPython(side.name);
  const lack = `${side.name} has no ${minorOf(local)}: ${obstacle ?? 'the one that uv got does not start'}`;
  const otherPython = minorOf(python) === minorOf(local) ? undefined : secrets.mask(lack);
  if (otherPython && !options.allowsOtherPython) {
    const hint = `Install ${minorOf(local)} there, or add --allow interpreter to use its ${minorOf(python)}.`;
    throw refused('mirror-python-missing', `${otherPython}.`, hint);
  }

  await mirroring.clear(folder);
  const store = mirroring.store(python.executable, folder);
  const installed = await here.packages.installed();
  const { obstacles, doubtful } = await gather({ here, side, store, platforms: [local, python] }, options);
  progress.stage(side.name, `linking ${plural(installed.length - obstacles.size, 'package')}`);
  const packages = installed.flatMap(({ name, version }): [string, string][] =>
    obstacles.has(name) ? [] : [[name, version]],
  );
  const built = await mirroring.build({ own: store.own, packages, doubtful, editable: here.python.editable });
  for (const [name, fault] of Object.entries(built.faults))
    obstacles.set(name, `your build of it does not load there (${fault})`);
  await side.chooseEnvironment(built.python);

  const unmatched = installed.flatMap(({ name, version }) => {
    const reason = obstacles.get(name);
    return reason ? [{ package: name, version, reason: secrets.mask(reason) }] : [];
  });
  const matched = installed.length - unmatched.length;
  return { python: releaseOf(python), otherPython, packages: matched, unmatched, reused: false };
}

function releaseOf({ implementation, version }: Platform): string {
  return `${implementation} ${version}`;
}

function minorOf(python: Platform): string {
  return releaseOf(python).split('.', 2).join('.');
}

function noPython(name: string) {
  const hint = 'Install Python 3.8 or newer there, or give its path as "python" in hosts.json.';
  return incomplete('python-missing', `No Python that starts was found on ${name}.`, hint);
}
