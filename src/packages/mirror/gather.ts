import type { Job, Package, Packages, Platform, Side } from '../../side/index.ts';
import { plural } from '../../text/words.ts';
import { accepts } from '../companions.ts';
import type { Indexes } from '../indexes.ts';
import { Order } from '../order.ts';
import { fits, isRelease } from '../supply.ts';

/** pip names one missing release a call, and takes a second or two over each. */
const QUICK_CALLS = 5;

export interface Ends {
  here: Side;
  side: Side;
  store: Packages;
  platforms: [local: Platform, remote: Platform];
  indexes: Indexes;
}

/**
 * Gets this machine's packages into a host's store. Gives the reason for each that cannot be had, and the names of
 * those whose compiled code must first be seen to load there.
 */
export async function gather({ here, side, store, platforms, indexes }: Ends, job: Job) {
  const local = here.packages as Packages;
  const installed = await local.installed();
  const order = new Order(
    store,
    installed.map(({ name, version }) => [name, version]),
  );
  const namesOf = (test: (each: Package) => boolean) => installed.filter(test).map(({ name }) => name);
  const open = (names: string[]) => names.filter((name) => order.names.includes(name));
  const copy = (names: string[], once = false) => {
    if (open(names).length > 0) job.progress.stage(side.name, `copying ${plural(open(names).length, 'package')}`);
    return order.copy(local, names, once);
  };

  const outside = namesOf(({ editable, ofProject }) => editable && !ofProject);
  order.giveUp('it is an editable install of a folder outside the project', (name) => outside.includes(name));
  const tooNew = installed.filter(({ requiresPython }) => !accepts(requiresPython, platforms[1].version));
  for (const { name, requiresPython } of tooNew.filter((each) => accepts(each.requiresPython, platforms[0].version)))
    order.giveUp(`it needs Python ${requiresPython}`, (each) => each === name);
  const fitting = namesOf((each) => each.ofProject || fitsPlatform(each, platforms[1]));
  const unsure = namesOf((each) => !fitting.includes(each.name) && mayLoad(each, platforms));
  // What did not come from an index may have other code under the same version, so no other source will do.
  const own = namesOf(({ fromIndex, editable }) => !fromIndex || editable);
  const ownCopies = own.filter((name) => fitting.includes(name) || unsure.includes(name));
  const misfit = 'your build of it is for another platform or Python';
  order.giveUp(
    `it did not come from an index, and ${misfit}`,
    (name) => own.includes(name) && !ownCopies.includes(name),
  );
  await copy(ownCopies, true);

  /** Gives the reason for each that it has left open. */
  const install = async (names: string[], quick: boolean) => {
    const releases = order.open.filter(([name, version]) => names.includes(name) && isRelease(name, version));
    const wanted = releases.map(([name]) => name);
    const sources = await indexes.sourcesOf(wanted, placeOf(side, store), here, { quick });
    const asked = [...sources.values()].filter((source) => typeof source !== 'string').length;
    if (asked > 0) job.progress.stage(side.name, `asking its index for ${plural(asked, 'package')}`);
    return order.install(sources, quick ? QUICK_CALLS : undefined);
  };
  // These can be copied, so they are worth neither a question nor a long search.
  await install(fitting, true);
  await copy(fitting);
  await replaceOtherCode(
    installed.filter(({ name }) => fitting.includes(name) && !own.includes(name)),
    local,
    store,
  );
  const reasons = await install(order.names, false);
  const doubtful = [...ownCopies, ...order.names].filter((name) => unsure.includes(name));
  await copy(unsure, true);
  for (const name of order.names)
    order.giveUp(`${misfit}, and ${reasons.get(name) ?? 'no index has such a version'}`, (each) => each === name);
  return { obstacles: order.obstacles, doubtful };
}

/** A release can be built again under the same version, so an earlier copy or the index may have other code. */
async function replaceOtherCode(wanted: Package[], local: Packages, store: Packages): Promise<void> {
  const { packages } = await store.fetch(wanted.map(({ name, version }) => [name, version]));
  const other = wanted.filter(
    ({ name, code }) => code && packages.some((each) => each.name === name && each.code !== code),
  );
  if (other.length > 0)
    await store.copyFrom(
      local,
      other.map(({ name }) => name),
      false,
    );
}

/** The host, with the mirror's store in place of its own packages. */
export function placeOf({ name, host, onThisMachine }: Side, packages: Packages) {
  return { name, host, onThisMachine, packages };
}

function fitsPlatform(installed: Package, platform: Platform): boolean {
  return fits(installed, { interpreter: platform, platform: { ...platform, description: '' } });
}

/** No tag vouches for what conda, the system or this machine built. Between like machines, it is worth a try. */
function mayLoad({ builtFor, editable }: Package, [local, remote]: Ends['platforms']): boolean {
  const kind = ({ implementation, version, abi, system, machine, libc }: Platform) =>
    [implementation, version.split('.', 2), abi, system, machine, libc.split(' ', 1)].join();
  const isUnvouched = builtFor?.every((tag) =>
    new RegExp(`-(?:musllinux_\\d+_\\d+|linux)_${local.machine}$`).test(tag),
  );
  return !editable && !!isUnvouched && kind(local) === kind(remote);
}
