import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataFiles, type Files, onStage, testFiles } from './stage.ts';
import { report, reportSeconds } from './timing.ts';

const MEGABYTE_OF_OUTPUT = 'sys.stdout.write(("x" * 99 + "\\n") * 10_000)';

/** Each work at full size and at a tenth, cold, once each: they are long enough to be steady. */
export async function scale(python: string): Promise<void> {
  const works: [string, (tenths: number) => Files, string[]][] = [
    ['100,000 tests', (tenths) => testFiles(10_000 * tenths), []],
    ['100,000 files', (tenths) => [...testFiles(20), ...dataFiles(10_000 * tenths, 600)], []],
    ['1 GB of test output', (tenths) => testFiles(100 * tenths, MEGABYTE_OF_OUTPUT), ['-s']],
  ];
  for (const [work, files, args] of works) {
    const [tenth, full] = [await measure(python, files(1), args), await measure(python, files(10), args)];
    reportSeconds(work, { tenth: tenth.seconds, full: full.seconds });
    report(work, '× a tenth of the size', full.seconds / tenth.seconds, 12);
    report(work, 'peak MB of the twinrun process', full.megabytes, 400);
  }
}

async function measure(python: string, files: Files, args: string[]) {
  const measured = { seconds: 0, megabytes: 0 };
  await onStage(python, files, async (stage) => {
    const [hook, peak] = [join(stage.base, 'peak.cjs'), join(stage.base, 'peak')];
    writeFileSync(
      hook,
      `process.on('exit', () => require('fs').writeFileSync('${peak}', String(process.resourceUsage().maxRSS)))`,
    );
    const start = performance.now();
    await stage.shell(`NODE_OPTIONS='--require ${hook}' ${stage.twinrun(stage.server.host, ['--', '-q', ...args])}`);
    measured.seconds = (performance.now() - start) / 1000;
    measured.megabytes = Math.round(Number(readFileSync(peak, 'utf8')) / 1024);
  });
  return measured;
}
