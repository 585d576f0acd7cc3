import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';
import type * as program from './main.ts';

export const PROGRAM_FILE = 'program.js';
export const BYTECODE_FILE = 'program.bytecode';

/**
 * The bundle in `folder`, from the bytecode that the build made, since compiling it would cost more than the SSH
 * handshake does. Another version of Node rejects that bytecode and compiles the source.
 */
export function loadProgram(folder: string): typeof program {
  const bytecode = join(folder, BYTECODE_FILE);
  const script = compileProgram(folder, existsSync(bytecode) ? readFileSync(bytecode) : undefined);
  const module = { exports: {} };
  script.runInThisContext()(module, createRequire(join(folder, PROGRAM_FILE)), folder);
  return module.exports as typeof program;
}

/** The bundle is one function of `module`, `require` and `__dirname`. */
export function compileProgram(folder: string, cachedData?: Buffer): Script {
  const filename = join(folder, PROGRAM_FILE);
  return new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
}
