import { writeFileSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };
import { loadProgram } from './load-program.ts';

const argv = process.argv.slice(2);
if (!printedVersion()) {
  const folderIsGone = leftDeletedFolder();
  void loadProgram(import.meta.dirname)
    .main(argv, folderIsGone)
    .then((code) => {
      process.exitCode = code;
      // Once nothing is left to do, this spares freeing the heap, which takes a third as long as starting Node.
      process.once('beforeExit', () => process.exit());
    });
}

/** `--version` alone is answered without loading the program, which is left to explain a failed write. */
function printedVersion(): boolean {
  if (argv.length !== 1 || argv[0] !== '--version') return false;
  try {
    writeFileSync(1, `${manifest.version}\n`);
    return true;
  } catch {
    return false;
  }
}

/** Libraries ask for the current folder as they load, so the process leaves one that was deleted. */
function leftDeletedFolder(): boolean {
  try {
    process.cwd();
    return false;
  } catch {
    process.chdir('/');
    return true;
  }
}
