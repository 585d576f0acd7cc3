import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type MadeUp, makeEnvironment, serveIndex } from '../../../scripts/packages/index.ts';
import { barePython } from '../../support/bare-python.ts';
import type { Files } from '../../support/folder.ts';
import { PYTHON, Scene } from '../../support/scene.ts';
import { available, startOpenSsh } from '../../support/ssh-servers.ts';

/** A project with an environment of its own, and a host `box` whose Python has no pytest. Neither has an index. */
export async function bareHost(files: Files, here: MadeUp[], env: Record<string, string> = {}, venv = '../here') {
  const scene = new Scene({ '.gitignore': '__pycache__\n.venv\n', ...files });
  const [local, python] = await Promise.all([makeEnvironment(PYTHON, join(scene.root, venv), here), barePython(scene)]);
  scene.configure({ local: { python: local.python } });
  const start = available.openssh ? startOpenSsh : undefined;
  const host = await scene.addHost('box', { env: { IS_HOST: '1', ...env }, start, entry: { python } });
  await Promise.all([scene.home, host.home].map((home) => serveIndex(PYTHON, home, 'pip')));
  const folder = join(host.dir, '.twinrun-workspace/mirror');
  const configure = (entry: object) => scene.configure({ hosts: { box: { ...scene.config.hosts.box, ...entry } } });
  const stored = () =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).flatMap(
      (path) => /([^/]+)\.dist-info$/.exec(path)?.[1] ?? [],
    );
  return { scene, host, local, python, folder, configure, stored };
}
