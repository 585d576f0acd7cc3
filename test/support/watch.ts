import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { shellLine } from '../../src/text/quote.ts';
import { writeFiles } from './folder.ts';
import { PYTHON, type Scene } from './scene.ts';
import { type HostEntry, listProcesses, startSsh2Server } from './ssh-servers.ts';

export const PATIENT = { timeout: 60_000, interval: 20 };

/**
 * Notes every agent and pytest of a scene, and lets its tests wait for a signal. Make it before adding hosts.
 * Tests import `SIDE` ("local" or "host"), `note(pid)`, `mark(name)` and `wait()` from `watch`.
 */
export class Watch {
  private readonly folder: string;

  constructor(private readonly scene: Scene) {
    this.folder = join(scene.base, 'watch');
    const pids = shellLine([join(this.folder, 'pids')]);
    writeFiles(this.folder, { pids: '', python: `#!/bin/sh\necho $$ >> ${pids}\nexec ${shellLine([PYTHON])} "$@"\n` });
    scene.configure({ local: { python: join(this.folder, 'python') } });
    scene.write({ 'watch.py': module(this.folder), 'conftest.py': 'import watch\n' });
  }

  has(mark: string): boolean {
    return existsSync(join(this.folder, mark));
  }

  marks(prefix: string): string[] {
    return readdirSync(this.folder)
      .filter((name) => name.startsWith(prefix))
      .sort();
  }

  /** `wait()` marks `waiting-SIDE`. */
  async until(...marks: string[]): Promise<void> {
    await expect.poll(() => marks.filter((mark) => !this.has(mark)), PATIENT).toEqual([]);
  }

  release(): void {
    writeFileSync(join(this.folder, 'go'), '');
  }

  hold(): void {
    for (const name of [...this.marks('go'), ...this.marks('waiting-')]) rmSync(join(this.folder, name));
  }

  running(): number[] {
    const pids = readFileSync(join(this.folder, 'pids'), 'utf8').trim().split('\n').map(Number);
    expect(pids.length).toBeGreaterThan(1);
    const alive = listProcesses();
    return pids.filter((pid) => alive.has(pid));
  }

  /** No process is left, and no agent's temporary folder. */
  async expectNothingLeft(): Promise<void> {
    await expect.poll(() => this.running(), PATIENT).toEqual([]);
    expect(readdirSync(join(this.scene.base, 'tmp')).filter((name) => name.startsWith('twinrun-'))).toEqual([]);
  }
}

/** The entry of a server that has stopped, so that its port refuses connections. It borrows `live`'s key files. */
export async function deadHost(live: HostEntry): Promise<HostEntry> {
  const server = await startSsh2Server();
  await server.stop();
  return { ...live, ssh: server.host.ssh };
}

/** The text of every file under `folder`, with its name. */
export function allText(folder: string): string {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => `${path}\n${readFileSync(path, 'latin1')}`)
    .join('\n');
}

function module(folder: string): string {
  return `import os, time

FOLDER = ${JSON.stringify(folder)}
SIDE = "local" if os.path.exists(os.path.join(os.path.dirname(__file__), ".git")) else "host"

def note(pid):
    with open(FOLDER + "/pids", "a") as file:
        file.write("%d\\n" % pid)

def mark(name):
    open(FOLDER + "/" + name, "w").close()

def has(name):
    return os.path.exists(FOLDER + "/" + name)

def wait(name="go"):
    mark("waiting-" + SIDE)
    while not has(name) and os.path.exists(FOLDER):
        time.sleep(0.02)

note(os.getpid())
`;
}
