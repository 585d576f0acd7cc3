import { chmodSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { type BuildOptions, build, type OutputFile, type TransformOptions, transform } from 'esbuild';
import { bytecodeFolder, compilePart, FIRST_PART, PARAMETERS } from '../src/cli/load-program.ts';
import { OPEN_FILES_VARIABLE } from '../src/cli/open-files.ts';
import { licenceNotices } from './licences.ts';
import { lightLibraries } from './light-libraries.ts';

const FOLDER = resolve('dist/cli');
const EXECUTABLE = `${FOLDER}/twinrun.js`;

// Both sh and Node can run this: sh notes the limit on open files, which Node raises before any script can read it.
const LAUNCHER = `#!/bin/sh\n':' //; ${OPEN_FILES_VARIABLE}=$(ulimit -Sn) exec node "$0" "$@"\n`;

const OUTPUT = {
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  legalComments: 'none',
  logLevel: 'warning',
} satisfies TransformOptions;
const BUNDLE = {
  ...OUTPUT,
  bundle: true,
  define: { 'import.meta.dirname': '__dirname', 'import.meta.url': '__url', 'import.meta.resolve': 'undefined' },
  external: ['*.node', 'cpu-features'],
  metafile: true,
} satisfies BuildOptions;

rmSync('dist', { recursive: true, force: true });
const [start, program] = await Promise.all([
  build({ ...BUNDLE, format: 'cjs', entryPoints: ['src/cli/twinrun.ts'], outfile: EXECUTABLE }),
  // Each `import()` in the source begins a part of its own, which a command reads only if it gets there.
  build({
    ...BUNDLE,
    format: 'esm',
    splitting: true,
    entryPoints: { [basename(FIRST_PART, '.js')]: 'src/cli/main.ts' },
    outdir: FOLDER,
    write: false,
    plugins: [lightLibraries],
  }),
]);
writeFileSync(EXECUTABLE, LAUNCHER + readFileSync(EXECUTABLE, 'utf8'));
chmodSync(EXECUTABLE, 0o755);
writeFileSync(`${FOLDER}/package.json`, '{ "type": "commonjs" }\n');
const inputs = [start, program].flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync('dist/LICENCES.txt', licenceNotices(inputs));
cpSync('src/python', 'dist/python', { recursive: true, filter: (path) => !path.includes('__pycache__') });
await Promise.all(program.outputFiles.map(writePart));
writeBytecode(program.outputFiles.map(({ path }) => path));

/** esbuild splits only ESM. What runs is CommonJS, since Node 20 can keep bytecode for that alone. */
async function writePart({ path, text }: OutputFile): Promise<void> {
  const { inputs, outputs } = program.metafile;
  // A CommonJS library's part has all its names under `default`, where `import()` would not find them.
  const isCommonJs = inputs[outputs[relative('.', path)]?.entryPoint ?? '']?.format === 'cjs';
  const { code } = await transform(text, {
    ...OUTPUT,
    format: 'cjs',
    supported: { 'dynamic-import': false },
    footer: isCommonJs ? 'module.exports = module.exports.default;' : '',
    // The build has shown those that are not a library's.
    logLevel: 'error',
  });
  // It is read as Latin-1, the quickest way, so anything beyond ASCII (esbuild leaves it in patterns) is escaped.
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(path, `(function (${PARAMETERS}) { "use strict"; ${code.replace(/[\x80-\uffff]/g, escaped)}\n})`);
}

function writeBytecode(paths: string[]): void {
  // V8 compiles a function at its first call unless told otherwise, and accepts bytecode only under its usual flags.
  setFlagsFromString('--no-lazy');
  const scripts = paths.map((path) => ({ name: basename(path), script: compilePart(path) }));
  setFlagsFromString('--lazy');
  const folder = `${FOLDER}/${bytecodeFolder()}`;
  mkdirSync(folder);
  for (const { name, script } of scripts) writeFileSync(`${folder}/${name}.bin`, script.createCachedData());
}
