import { join } from 'node:path';
import { execa } from 'execa';
import { PYTHON, type Scene } from './scene.ts';

/** An interpreter without pytest. */
export async function barePython(scene: Scene): Promise<string> {
  await execa(PYTHON, ['-m', 'venv', '--without-pip', join(scene.base, 'bare')]);
  return join(scene.base, 'bare/bin/python');
}
