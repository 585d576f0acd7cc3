import manifest from '../../package.json' with { type: 'json' };

const argv = process.argv.slice(2);
if (argv.length === 1 && argv[0] === '--version') {
  console.log(manifest.version);
} else {
  const { main } = await import('./main.ts');
  process.exitCode = await main(argv);
}
