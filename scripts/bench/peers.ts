import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellLine } from '../../src/text/quote.ts';
import { findProgram, type HostEntry } from '../ssh/index.ts';
import type { Stage } from './stage.ts';

/** What people do by hand, as shell lines. They share one synced folder on the host. */
export function peersOf({ base, python }: Stage, { ssh, identityFile, knownHostsFile }: HostEntry) {
  const [, user, port] = /^(.*)@.*:(\d+)$/.exec(ssh) ?? [];
  const config = join(base, `ssh-config-${port}`);
  const common = `Host *\nHostName 127.0.0.1\nUser ${user}\nPort ${port}\nIdentityFile ${identityFile}\nUserKnownHostsFile ${knownHostsFile}\n`;
  writeFileSync(config, `Host shared\nControlPath ${base}/master-${port}\n${common}`);
  // ssh takes its config from the account's real home, so twinrun gets this one through a wrapper.
  const wrappers = join(base, `bin-${port}`);
  mkdirSync(wrappers, { recursive: true });
  const wrapper = `#!/bin/sh\nexec ${shellLine([findProgram('ssh') ?? 'ssh', '-F', config])} "$@"\n`;
  writeFileSync(join(wrappers, 'ssh'), wrapper, { mode: 0o755 });
  const dir = join(base, 'peer');
  const client = shellLine(['ssh', '-F', config]);
  const pytest = `${python} -m pytest -q`;
  const rsync = (host: string) =>
    `rsync -a --delete -e "${client}" --exclude=.git --exclude=__pycache__ --exclude=.pytest_cache --exclude=.twinrun ./ ${host}:${dir}/`;
  const script = (host: string) =>
    `${pytest} --junitxml=${base}/local.xml & ${rsync(host)} && ${client} ${host} 'cd ${dir} && ${pytest} --junitxml=${base}/there.xml' && ${client} ${host} cat ${base}/there.xml > ${base}/remote.xml && wait $!`;
  return {
    dir,
    /** Put before twinrun, it lets the alias `box` lead to the host, as it does for the peers. */
    withAlias: `PATH=${wrappers}:$PATH`,
    sync: rsync('box'),
    startMaster: `${client} -MNf shared >/dev/null 2>&1`,
    stopMaster: `${client} -O exit shared`,
    /** (a) */
    ssh: `${client} box 'cd ${dir} && ${pytest}'`,
    /** (b) */
    script: script('box'),
    scriptWithMaster: script('shared'),
    /** (c) */
    xdist: `${pytest} --dist=each --tx popen --tx 'ssh=-F ${config} box//python=${python}//chdir=${dir}'`,
  };
}
