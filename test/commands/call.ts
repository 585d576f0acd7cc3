import { resolve } from 'node:path';
import { onTestFinished } from 'vitest';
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
  const end = new AbortController();
  const running = runCommand(line.command, optionsOf(line), {
    cwd: resolve(scene.root, cwd),
    env: { ...scene.env, ...env },
    openFiles: undefined,
    signal: end.signal,
    progress: { ...progress, notice, pytestOutput: quiet, receipts: quiet },
    program: () => ['twinrun'],
  });
  // A test that fails meanwhile must not leave the command running among the next tests.
  onTestFinished(async () => {
    end.abort();
    await running.catch(quiet);
  });
  return running;
}

/**
 * What `scene.json` gives, for a test that is about the command and not about how the CLI shows it. git, ssh and the
 * agents start from this process, so it has the scene's folder and variables meanwhile, for one call at a time.
 * Only the CLI shows that a command leaves nothing open which keeps Node from exiting, so it serves where a side is lost.
 */
export async function resultOf(scene: Scene, argv: string[] = [], options: CallOptions = {}): Promise<Result> {
  const own = { folder: process.cwd(), variables: { ...process.env } };
  enter(resolve(scene.root, options.cwd ?? '.'), { ...scene.env, ...options.env });
  const output = await call(scene, argv, options).finally(() => enter(own.folder, own.variables));
  const result = JSON.parse(JSON.stringify(output.result));
  resultSchema.parse(result);
  return result;
}

function enter(folder: string, variables: NodeJS.ProcessEnv): void {
  process.chdir(folder);
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(variables)) if (value !== undefined) process.env[name] = value;
}
