import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bytecodeFolder } from '../../src/cli/load-program.ts';

const isBuilt = () => existsSync(resolve(import.meta.dirname, '../../dist/cli', bytecodeFolder()));

test.each([
  { versions: { ...process.versions, node: '20.19.0-other' } },
  { versions: { ...process.versions, v8: '1.0' } },
  { arch: 'other' },
  { config: { variables: { node_shared: 'other' } } },
])('the bytecode is for the Node that built it alone (%#)', (other) => {
  expect(isBuilt()).toBe(true);
  const { versions, platform, arch, config } = process;
  vi.stubGlobal('process', { versions, platform, arch, config, ...other });
  onTestFinished(() => void vi.unstubAllGlobals());
  const name = bytecodeFolder();
  vi.unstubAllGlobals();
  expect(name).not.toBe(bytecodeFolder());
});
