import type { Entry } from 'yauzl';

const LARGEST = 2 ** 30;
const MOST_FILES = 20_000;
/** GitHub writes `0_job.txt` for a whole job, and `job/1_step.txt` for each of its steps. */
const NAME = /^(?:(.*)\/)?(?:(-?\d{1,12})_)?([^/]*?)(?:\.txt|\.log)?$/s;

/** The logs in a zip archive, in order. Its list of files is at its end, so it is read whole first. */
export async function* logsInZip(bytes: AsyncIterable<Buffer>) {
  const { default: yauzl } = await import('yauzl');
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of bytes) {
    size += piece.length;
    if (size > LARGEST) throw new Error('it is a zip archive of over 1 GB');
    pieces.push(piece);
  }
  const zip = await yauzl.fromBufferPromise(Buffer.concat(pieces.splice(0))).catch((error) => {
    throw new Error('it is a zip archive that is damaged or cut off', { cause: error });
  });
  if (zip.entryCount > MOST_FILES) throw new Error(`it holds over ${MOST_FILES} files`);
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  const logs = logsAmong(entries);
  // yauzl stops an entry that is larger than it claims.
  if (logs.reduce((sum, { entry }) => sum + entry.uncompressedSize, 0) > LARGEST)
    throw new Error('it unpacks to over 1 GB');
  for (const { job, entry } of logs) yield { job, stream: await zip.openReadStreamPromise(entry) };
}

function logsAmong(entries: Entry[]): { job?: string; entry: Entry }[] {
  const files = entries.filter(({ fileName }) => !/\/$|^__MACOSX\//.test(fileName));
  const named = files.map((entry) => {
    const [, folder, number, name = ''] = NAME.exec(entry.fileName.slice(-1000)) ?? [];
    const isStep = folder !== undefined && number !== undefined;
    return { entry, isStep, job: isStep ? folder : folder ? `${folder}/${name}` : name, number: Number(number ?? 0) };
  });
  if (named.length === 1 && !/^\d+_/.test(files[0]?.fileName ?? '')) return files.map((entry) => ({ entry }));
  const whole = new Set(named.flatMap(({ isStep, job }) => (isStep ? [] : job)));
  return named.filter(({ isStep, job }) => !isStep || !whole.has(job)).sort((a, b) => a.number - b.number);
}
