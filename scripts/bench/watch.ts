import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { peersOf } from './peers.ts';
import { dataFiles, onStage, testFiles } from './stage.ts';
import { medians, report, reportSeconds } from './timing.ts';

const ROUNDS = 11;

/** Each contender has a project of its own, or the script's edits and caches would be saves to the watch. */
export async function watchLoop(python: string): Promise<void> {
  const work = '`--watch`, from a save to the result, 20 tests';
  const files = [...testFiles(20), ...dataFiles(198, 2000)];
  const [path, source] = files[0] ?? [];
  let saves = 0;
  const edited = () => `${source}\n# ${'-'.repeat(++saves)}\n`;

  await onStage(python, files, (byHand) =>
    onStage(python, files, async (stage) => {
      const peers = peersOf(byHand, byHand.server.host);
      await byHand.shell(`${peers.sync} && ${peers.startMaster}`);
      const line = `exec ${stage.twinrun(stage.server.host, ['--watch', '--json', '--', '-q'])}`;
      const watch = execa('sh', ['-c', line], { cwd: stage.root, env: stage.env, extendEnv: false, reject: false });
      const rounds = createInterface({ input: watch.stdout })[Symbol.asyncIterator]();
      const nextRound = async () => {
        const { value } = await rounds.next();
        if (!value || JSON.parse(value).verdict !== 'pass') throw new Error(`a round did not pass: ${value}`);
      };
      try {
        await nextRound();
        const seconds = await medians(ROUNDS, {
          twinrun: { before: () => stage.write(path, edited()), run: nextRound },
          master: { before: () => byHand.write(path, edited()), run: () => byHand.shell(peers.scriptWithMaster) },
        });
        reportSeconds(work, seconds);
        report(work, '× (b) with ControlMaster', seconds.twinrun / seconds.master, 0.9);
      } finally {
        watch.kill('SIGINT');
        await Promise.all([watch, byHand.shell(peers.stopMaster)]);
      }
    }),
  );
}
