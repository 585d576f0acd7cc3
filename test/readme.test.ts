import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';

const ROOT = resolve(import.meta.dirname, '..');
const PAGES = readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`);

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');
const transcripts = (page: string) =>
  [...read(page).matchAll(/```console\n([^`]*)/g)].map(([, text]) => text.trimEnd().split('\n'));
const prose = (page: string) => read(page).replace(/^```[\s\S]*?^```/gm, '');
const links = (page: string) => [...prose(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, target]) => target);

/** As GitHub makes them from headings. */
const anchors = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('the demo goes as it should, and prints the transcripts', async () => {
  expect(read('README.md')).toContain('npm run demo');
  // Without its pre-script, which would rebuild dist/ under the other tests.
  const { stdout } = await execa('npm', ['run', '--ignore-scripts', 'demo'], { cwd: ROOT });

  // The server's seed, UTF-8 mode and the number of runs depend on the version of Python.
  const general = (line: string) => line.replaceAll(' (UTF-8 mode)', '').replace(/\d+/g, '0').replace(/ +/g, ' ');
  const steps = stdout.split(/^(?=\$ twinrun)/m).map((step) => step.split('\n').map(general));
  const shown = [
    ...transcripts('README.md'),
    ...transcripts('docs/guide-ci.md'),
    ...transcripts('docs/guide-merge.md').slice(0, 1),
  ];
  expect(shown).toHaveLength(5);
  for (const lines of shown) {
    const printed = steps.find(([command]) => command === lines[0]) ?? [];
    let position = 0;
    for (const line of lines.filter((each) => each !== '…')) {
      position = printed.indexOf(general(line), position) + 1;
      expect(position, `${line}\n${stdout}`).toBeGreaterThan(0);
    }
  }
}, 300_000);

test.each(['README.md', 'docs/README.md'])('%s links to every page', (index) => {
  const linked = links(index).map((target) => join(dirname(index), target));
  expect(PAGES.filter((page) => page !== index && !linked.includes(page))).toEqual([]);
});

test('every link leads to a file, and to a heading if it names one', () => {
  const broken = ['README.md', ...PAGES].flatMap((page) =>
    links(page)
      .filter((target) => {
        const [path, anchor] = target.split('#');
        const file = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, file)) || (anchor && !anchors(file).includes(anchor));
      })
      .map((target) => `${page} links to ${target}`),
  );
  expect(broken).toEqual([]);
});
