import { readdirSync, readFileSync } from 'node:fs';

/** The licence of each package that has a file among the bundle's `inputs`. */
export function licenceNotices(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version}\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8').trim() : `Licence: ${license}`}\n`;
  });
  return ['dist/cli holds code from these packages.\n', ...notices.sort()].join(`\n${'-'.repeat(80)}\n`);
}
