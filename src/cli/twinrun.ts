import manifest from '../../package.json' with { type: 'json' };
import { loadProgram } from './load-program.ts';

const argv = process.argv.slice(2);
if (argv.length === 1 && argv[0] === '--version') {
  console.log(manifest.version);
} else {
  void loadProgram(import.meta.dirname)
    .main(argv)
    .then((code) => {
      process.exitCode = code;
    });
}
