import { resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bytecodeFile, compileBundle } from '../../src/cli/load-program.ts';

test('Node accepts the bytecode that the build made', () => {
  expect(compileBundle(resolve(import.meta.dirname, '../../dist/cli')).cachedDataRejected).toBe(false);
});

test.each([
  { versions: { ...process.versions, node: '20.19.0-other' } },
  { versions: { ...process.versions, v8: '1.0' } },
  { arch: 'other' },
  { config: { variables: { node_shared: 'other' } } },
])('the bytecode is for the Node that built it alone (%#)', (other) => {
  const { versions, platform, arch, config } = process;
  vi.stubGlobal('process', { versions, platform, arch, config, ...other });
  onTestFinished(() => void vi.unstubAllGlobals());
  const name = bytecodeFile();
  vi.unstubAllGlobals();
  expect(name).not.toBe(bytecodeFile());
});
