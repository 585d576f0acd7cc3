import { Consent, fits, isRelease, Order } from '../packages/index.ts';
import type { Package, Packages, Platform, Side } from '../side/index.ts';
import { plural } from '../text/words.ts';
import type { MirrorOptions } from './provide.ts';

interface Ends {
  here: Side;
  side: Side;
  store: Packages;
  platforms: [local: Platform, remote: Platform];
}

/**
 * Gets this machine's packages into a host's store. Gives the reason for each that cannot be had, and the names of
 * those whose compiled code must first be seen to load there.
 */
export async function gather({ here, side, store, platforms }: Ends, { job, ask }: MirrorOptions) {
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

  const reasons = new Map<string, string>();
  const install = async (consent: Consent) => {
    const names: string[] = [];
    for (const [name, version] of order.open.filter(([each]) => !reasons.has(each))) {
      const against = isRelease(name, version)
        ? await consent.againstLookingUp(name, [here])
        : 'no index has such a version';
      if (!against) names.push(name);
      else if (consent === asking) reasons.set(name, against);
    }
    if (names.length === 0) return;
    job.progress.stage(side.name, `asking its index for ${plural(names.length, 'package')}`);
    const reason = await order.install(names);
    for (const name of names) reasons.set(name, reason);
  };
  const asking = new Consent(job, side, { swapPackages: true, ask });
  // Names that are private to this machine's index may be a stranger's in the public one.
  const mayMeetStrangers = order.open.length > 0 && (await local.hasOwnIndex()) && !(await store.hasOwnIndex());
  if (!mayMeetStrangers) await install(new Consent(job, side, { swapPackages: true }));
  await copy(fitting);
  await install(asking);
  const doubtful = [...ownCopies, ...order.names].filter((name) => unsure.includes(name));
  await copy(unsure, true);
  for (const name of order.names)
    order.giveUp(`${misfit}, and ${reasons.get(name) ?? 'it could not be copied'}`, (each) => each === name);
  return { obstacles: order.obstacles, doubtful };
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
