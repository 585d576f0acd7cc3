import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import type * as program from './main.ts';

export const FIRST_PART = 'program.js';
/** Each part of the bundle is one function of these. */
export const PARAMETERS = 'module, require, __dirname, __url';

/**
 * The folder of the bytecode for this very build of Node. V8's own check is not enough: Node 20.19 and 20.20 accept
 * each other's bytecode, and crash on it.
 */
export function bytecodeFolder(): string {
  const build = JSON.stringify([process.versions, process.platform, process.arch, process.config]);
  return `bytecode-${createHash('sha256').update(build).digest('hex').slice(0, 16)}`;
}

/**
 * The bundle in `folder`, each part when it is first needed. They start from the bytecode that the build made, since
 * compiling them would cost more than the SSH handshake does. Any other Node finds none, and compiles the source.
 */
export function loadProgram(folder: string): typeof program {
  const bytecode = join(folder, bytecodeFolder());
  const hasBytecode = existsSync(bytecode);
  const url = pathToFileURL(`${folder}/`).href;
  const requireBuiltIn = createRequire(url);
  const parts = new Map<string, { exports: unknown }>();

  function load(name: string): unknown {
    if (!/^\.\/[\w-]+\.js$/.test(name)) return requireBuiltIn(name);
    const known = parts.get(name);
    if (known) return known.exports;
    const part = { exports: {} };
    parts.set(name, part);
    const cachedData = hasBytecode ? readFileSync(join(bytecode, `${name}.bin`)) : undefined;
    compilePart(join(folder, name), cachedData).runInThisContext()(part, load, folder, url);
    return part.exports;
  }
  return load(`./${FIRST_PART}`) as typeof program;
}

export function compilePart(filename: string, cachedData?: Buffer): Script {
  return new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
}
