import type { Progress } from './job.ts';

/** A shorter copy is not worth a word. */
const QUIET_MS = 1000;
/** Without a terminal, each report takes a line. */
const LINE_MS = 5000;

/** Tells how far each copy to a side has got. A copy begins with `done` at 0. */
export function uploadProgress(side: string, progress: Pick<Progress, 'count' | 'stage'>) {
  let [began, lastLine] = [0, 0];
  return (done: number, total: number): void => {
    const now = performance.now();
    if (done === 0) [began, lastLine] = [now, now];
    if (now - began < QUIET_MS) return;
    const text = `copied ${megabytes(done)}, ${megabytes(total - done)} left`;
    const isLineDue = now - lastLine >= LINE_MS;
    if (isLineDue) lastLine = now;
    progress[isLineDue ? 'stage' : 'count'](side, text);
  };
}

function megabytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MB`;
}
