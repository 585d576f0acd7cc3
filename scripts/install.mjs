// Installs the build tools when they are missing, as on a fresh clone or under `npm install -g git+…`.
// Plain JavaScript, because nothing that runs TypeScript is there yet.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
if (!Object.keys(devDependencies).every((name) => existsSync(`node_modules/${name}/package.json`))) {
  const args = ['ci', '--global=false', '--prefix', '.', '--include=dev', '--ignore-scripts', '--dry-run=false'];
  process.exit(spawnSync('npm', args, { stdio: ['ignore', 2, 2] }).status ?? 1);
}
