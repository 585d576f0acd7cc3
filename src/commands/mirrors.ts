import type { Host } from '../config/index.ts';
import type { Rules } from '../receipt/index.ts';
import type { Mirrors } from '../side/index.ts';
import type { Context } from './context.ts';
import { COMMANDS } from './table.ts';

/** Which hosts get a mirror. The code that makes one is loaded only for those. */
export function mirrorsOf({ command, options, progress, signal }: Context, rules: Rules): Mirrors {
  const { askYesOrNo } = progress;
  const ask = askYesOrNo && ((question: string) => askYesOrNo(question, signal));
  const answers = new Map<string, boolean>();
  const hasOption = (COMMANDS[command].options as string[]).includes('mirror');
  const request = hasOption ? '--mirror' : '"mirror": true to the host in hosts.json';
  const load = () => import('../packages/index.ts');
  const isFor = (host: Host) =>
    (options.mirror || !!host.mirror || !!answers.get(host.name)) && !sharesEnvironment(host);
  return {
    request,
    isFor,
    couldHelp: (host) => !isFor(host) && !sharesEnvironment(host),
    isCurrent: async (side, job) => (await load()).isMirrorCurrent(side, job),
    async offer({ name, localPython }) {
      const question = `${name} has no pytest. May twinrun make an environment like yours there? It installs your packages from the index that ${name} uses, or copies them from here.`;
      const given = !!(localPython?.hasPytest && !answers.has(name) && (await ask?.(question)));
      answers.set(name, given);
      if (given) progress.notice(`To skip this question next time, add ${request}.`);
      return given;
    },
    async provide(side, job, connectHere) {
      const settings = { allowsOtherPython: rules.allow.includes('interpreter'), retries: command === 'doctor' };
      await (await load()).provideMirror(side, { job, ask, connectHere, ...settings });
    },
  };
}

/** Such a second process runs in the very environment that a mirror would copy. */
function sharesEnvironment({ route, setup, python, sync }: Host): boolean {
  return route.kind === 'process' && sync && !setup && !python;
}
