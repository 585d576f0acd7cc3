import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { sha256 } from '../text/sha256.ts';
import type * as program from './main.ts';

export const BUNDLE_FILE = 'program.js';
/** The bundle is one function of these. */
export const PARAMETERS = 'module, require, __dirname, __url';

/**
 * The name of the bytecode for this very build of Node. V8's own check is not enough: Node 20.19 and 20.20 accept
 * each other's bytecode, and crash on it.
 */
export function bytecodeFile(): string {
  const build = JSON.stringify([process.versions, process.platform, process.arch, process.config]);
  return `program-${sha256(build).slice(0, 16)}.bin`;
}

/** Runs the bundle in `folder`. The build's bytecode saves a tenth of a short comparison: see docs/performance.md. */
export function loadProgram(folder: string): typeof program {
  const module = { exports: {} };
  const url = pathToFileURL(join(folder, BUNDLE_FILE)).href;
  compileBundle(folder).runInThisContext()(module, createRequire(url), folder, url);
  return module.exports as typeof program;
}

export function compileBundle(folder: string): Script {
  const [filename, bytecode] = [join(folder, BUNDLE_FILE), join(folder, bytecodeFile())];
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  return new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
}
