import { orNothing } from '../error.ts';
import { loadProgram } from './load-program.ts';

// Libraries ask for the current folder as they load, so the process first leaves one that was deleted.
const folderIsGone = !orNothing(process.cwd);
if (folderIsGone) process.chdir('/');

void loadProgram(import.meta.dirname)
  .main(process.argv.slice(2), folderIsGone)
  .then((code) => {
    process.exitCode = code;
    // Once nothing is left to do, this spares freeing the heap, which takes a third as long as starting Node.
    process.once('beforeExit', () => process.exit());
  });
