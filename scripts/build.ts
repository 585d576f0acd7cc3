import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { OPEN_FILES_VARIABLE } from '../src/cli/open-files.ts';

const ENTRY = 'dist/cli/twinrun.js';

// Both sh and Node can run this: sh notes the limit on open files, which Node raises before any script can read it.
const LAUNCHER = `#!/bin/sh\n':' //; ${OPEN_FILES_VARIABLE}=$(ulimit -Sn) exec node "$0" "$@"\n`;

// ssh2 is CommonJS, and expects `require`.
const COMMON_JS =
  "import { createRequire as __createRequire } from 'node:module';" +
  'const require = __createRequire(import.meta.url);';

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: ['src/cli/twinrun.ts'],
  outdir: 'dist/cli',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: ['*.node', 'cpu-features'],
  define: { __dirname: 'import.meta.dirname' },
  banner: { js: COMMON_JS },
  logLevel: 'warning',
});
writeFileSync(ENTRY, LAUNCHER + readFileSync(ENTRY, 'utf8'));
chmodSync(ENTRY, 0o755);
cpSync('src/python', 'dist/python', { recursive: true, filter: (path) => !path.includes('__pycache__') });
