import { resolve } from 'node:path';
import { optionsOf, parseArgv } from '../../src/cli/parse.ts';
import { runCommand } from '../../src/commands/index.ts';
import { type Result, resultSchema } from '../../src/result/index.ts';
import type { CallOptions, Scene } from './scene.ts';

const quiet = () => {};
const SILENT = { stage: quiet, count: quiet, step: quiet, notice: quiet, output: quiet, pytestOutput: quiet };

/**
 * What `scene.json` gives, without the cost of starting the CLI. The sides are as real, but nothing is printed.
 * This process has the scene's folder and variables meanwhile, so only one such call can run at a time.
 */
export async function resultOf(
  scene: Scene,
  argv: string[] = [],
  { env, cwd = '.' }: Omit<CallOptions, 'input'> = {},
): Promise<Result> {
  const own = { folder: process.cwd(), variables: { ...process.env } };
  const line = parseArgv(argv);
  enter(resolve(scene.root, cwd), { ...scene.env, ...env });
  const { result } = await runCommand(line.command, optionsOf(line), {
    cwd: process.cwd(),
    env: { ...process.env },
    signal: new AbortController().signal,
    progress: { ...SILENT, color: false, receipts: quiet },
    program: () => ['twinrun'],
  }).finally(() => enter(own.folder, own.variables));
  const document = JSON.parse(JSON.stringify(result));
  resultSchema.parse(document);
  return document;
}

function enter(folder: string, variables: NodeJS.ProcessEnv): void {
  process.chdir(folder);
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(variables)) if (value !== undefined) process.env[name] = value;
}
