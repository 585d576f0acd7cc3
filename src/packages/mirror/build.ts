import { incomplete, refused } from '../../error.ts';
import type { Mirror } from '../../result/index.ts';
import type { Job, Packages, Platform, Side } from '../../side/index.ts';
import { plural } from '../../text/words.ts';
import { Consent } from '../consent.ts';
import { type Ends, gather, placeOf } from './gather.ts';
import { fetchHostNeeds, type HostNeed } from './host-needs.ts';
import type { MirrorOptions } from './provide.ts';

/** What only the host needs may need more in its turn. The host says what, so the chain must end. */
const MOST_ROUNDS = 8;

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
  const { indexes } = new Consent(options.job, side, { swapPackages: true, ask: options.ask });
  let prepared = await mirroring.prepare(search);
  if (prepared.python && prepared.lacksUv) {
    const place = placeOf(side, mirroring.store(prepared.python.executable, prepared.store));
    const source = await indexes.sourceOf('uv', place, here, { isPublic: true });
    if (typeof source !== 'string') prepared = await mirroring.prepare(search, source);
  }
  const { python, store: folder, obstacle } = prepared;
  if (!python) throw noPython(side.name);
  const lack = `${side.name} has no ${minorOf(local)}: ${obstacle ?? 'the one that uv got does not start'}`;
  const otherPython = minorOf(python) === minorOf(local) ? undefined : secrets.mask(lack);
  if (otherPython && !options.allowsOtherPython) {
    const hint = `Install ${minorOf(local)} there, or add --allow interpreter to use its ${minorOf(python)}.`;
    throw refused('mirror-python-missing', `${otherPython}.`, hint);
  }

  await mirroring.clear(folder);
  const store = mirroring.store(python.executable, folder);
  const filled = await fill({ here, side, store, platforms: [local, python], indexes }, options.job);
  return { python: releaseOf(python), otherPython, ...filled, reused: false };
}

/** Leaves the side using the environment. */
async function fill(ends: Ends, job: Job): Promise<Pick<Mirror, 'packages' | 'unmatched'>> {
  const { here, side, store } = ends;
  const installed = await (here.packages as Packages).installed();
  const { editable } = here.python as NonNullable<Side['python']>;
  const { obstacles, doubtful } = await gather(ends, job);
  job.progress.stage(side.name, `linking ${plural(installed.length - obstacles.size, 'package')}`);
  const needs: HostNeed[] = [];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const packages = [...installed, ...needs].flatMap(({ name, version }): [string, string][] =>
      version && !obstacles.has(name) ? [[name, version]] : [],
    );
    const built = await side.mirroring.build({ own: store.own, packages, doubtful, editable });
    for (const [name, fault] of Object.entries(built.faults))
      obstacles.set(name, `your build of it does not load there (${fault})`);
    await side.chooseEnvironment(built.python);
    // Requirements are read with `packaging`.
    const readsNeeds = packages.some(([name]) => name === 'packaging') && round < MOST_ROUNDS - 1;
    const more = readsNeeds ? await fetchHostNeeds(ends, needs) : [];
    needs.push(...more);
    if (!more.some(({ version }) => version)) break;
  }

  const lacking = installed
    .toSorted((a, b) => a.name.localeCompare(b.name, 'en'))
    .map(({ name, version }) => ({ package: name, version, reason: obstacles.get(name) }));
  const unmet = needs.map(({ name, range, reason }) => ({ package: name, version: range, reason }));
  return {
    packages: lacking.filter(({ reason }) => !reason).length,
    unmatched: [...lacking, ...unmet].flatMap((each) =>
      each.reason ? [{ ...each, reason: job.secrets.mask(each.reason) }] : [],
    ),
  };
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
