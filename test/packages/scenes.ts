import { join } from 'node:path';
import { type MadeUp, makeEnvironment, moduleOf, serveIndex } from '../../scripts/packages/index.ts';
import type { Files } from '../support/folder.ts';
import { PYTHON, Scene } from '../support/scene.ts';

export const SWAP = ['why', '--freeze', '--swap-packages'];
export const FILES = { 'test_tax.py': 'import levy\ndef test_rate(): assert levy.RATE == 19\n' };
export const levy = (version: string, rate = Number(version.split('.')[1]) >= 10 || version[0] === '2' ? 21 : 19) =>
  moduleOf('levy', version, `RATE = ${rate}\n`);
export const idle = (version: string) => moduleOf('idle', version);

interface Drift {
  files: Files;
  here: MadeUp[];
  there: MadeUp[];
  /** What this machine's index has. Without it, there is none. The host never has one. */
  index?: MadeUp[];
}

/** A project whose two sides have environments of their own. The host is `box`, over SSH. */
export async function drift({ files, here, there, index }: Drift) {
  const scene = new Scene({ '.gitignore': '__pycache__\n', ...files });
  const local = await makeEnvironment(PYTHON, join(scene.base, 'here'), here);
  const remote = await makeEnvironment(PYTHON, join(scene.base, 'there'), there);
  scene.configure({ local: { python: local.python } });
  const host = await scene.addHost('box', { entry: { python: remote.python } });
  await serveIndex(PYTHON, scene.home, 'pip', index);
  await serveIndex(PYTHON, host.home, 'pip');
  return { scene, host, local, remote };
}

/** Every path below `folder` with its size and time, apart from bytecode for its own Python, which any run writes. */
export async function fingerprint(scene: Scene, folder: string): Promise<string> {
  return (await scene.shell(`find ${folder} -name __pycache__ -prune -o ! -type d -printf '%p %s %T@\\n' | sort`)).out;
}
