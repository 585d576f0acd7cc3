import { resolve } from 'node:path';
import { vi } from 'vitest';
import { optionsOf, parseArgv } from '../../src/cli/parse.ts';
import { type Caller, runCommand } from '../../src/commands/index.ts';
import { type Result, resultSchema } from '../../src/result/index.ts';
import type { Scene } from '../support/scene.ts';

const quiet = () => {};
export const progress = { color: false, stage: quiet, count: quiet, step: quiet, notice: quiet, output: quiet };

interface CallOptions {
  env?: Caller['env'];
  /** From the project root. */
  cwd?: string;
  notice?(text: string): void;
}

/** Runs a command in this process, which saves starting the CLI. */
export function call(scene: Scene, argv: string[], { env, cwd = '.', notice = quiet }: CallOptions = {}) {
  const line = parseArgv(argv);
  return runCommand(line.command, optionsOf(line), {
    cwd: resolve(scene.root, cwd),
    env: { ...scene.env, ...env },
    openFiles: undefined,
    signal: new AbortController().signal,
    progress: { ...progress, notice, pytestOutput: quiet, receipts: quiet },
    program: () => ['twinrun'],
  });
}

/** What `scene.json` gives, for a test that is about the command and not about how the CLI shows it. */
export async function resultOf(scene: Scene, argv: string[] = [], options: CallOptions = {}): Promise<Result> {
  // git, ssh and the agents start with the variables of this process.
  const stubbed = ['HOME', 'TMPDIR', 'PATH'].map((name) => [name, process.env[name]] as const);
  for (const [name] of stubbed) vi.stubEnv(name, scene.env[name]);
  const output = await call(scene, argv, options);
  for (const [name, value] of stubbed) vi.stubEnv(name, value);
  const result = JSON.parse(JSON.stringify(output.result));
  resultSchema.parse(result);
  return result;
}
