import { join } from 'node:path';
import { type StampedCheck, type StampedReceipt, stampOf } from '../../../src/merge/gate/schema.ts';
import { call } from '../../commands/call.ts';
import type { CallOptions, Scene } from '../../support/scene.ts';

export const SHOP = {
  'shop.py': 'def total():\n    return 3\n',
  'tests/test_shop.py': 'import shop\ndef test_total():\n    assert shop.total() == 3\ndef test_other():\n    pass\n',
};

export const SILENCED = { kind: 'silenced', blocking: true, detail: 'skipped', test: 'tests/test_shop.py::test_old' };
export const FAILED_CHECK = { verdict: 'fail' as const, exit_code: 1, concerns: [SILENCED] };

/** The `check` key of a record. The real command's own is tested with the hook. */
export function checkFrom(scene: Pick<Scene, 'git'>, ref: string, changes: Partial<StampedCheck> = {}) {
  const [base = '', commit = ''] = scene.git('rev-parse', ref, 'HEAD').split('\n');
  const rest = { uncommitted: true, command: 'twinrun check', accept: [], concerns: [], concerns_omitted: 0 };
  const check: StampedCheck = { verdict: 'pass', exit_code: 0, base, commit, ...rest, ...changes };
  return { check };
}

export function receiptOf(scene: Scene, file = 'test-receipt.json'): StampedReceipt {
  return JSON.parse(scene.read(file));
}

/** Writes a changed receipt with a stamp that holds, as anyone with a shell can, and gives its path. */
export function forge(scene: Scene, name: string, changes: object): string {
  const content = { ...receiptOf(scene), ...changes };
  return outside(scene, name, JSON.stringify({ ...content, stamp: stampOf(content) }));
}

export function outside(scene: Scene, name: string, content: string | Buffer): string {
  scene.write({ [`../${name}`]: content });
  return join(scene.base, name);
}

/** The whole command in this process, which is far cheaper than starting the program. */
export async function verify(scene: Scene, args: string[] = [], options: CallOptions = {}) {
  return (await call(scene, ['verify', ...args], options)).result;
}

/** The exit code, with the error's code or else the rung. */
export async function verdict(...given: Parameters<typeof verify>): Promise<string> {
  const { exitCode, error, gate } = await verify(...given);
  return `${exitCode} ${error?.code ?? gate?.rung}`;
}

/** Another checkout of what is committed, as call options. */
export function clone(scene: Scene): { cwd: string } {
  scene.git('clone', '-q', '.', '../other');
  return { cwd: '../other' };
}
