import * as z from 'zod';
import { pythonSource, type Side } from '../side/index.ts';
import { shellLine } from '../text/quote.ts';

const TIMEOUT = 120;
const LONGEST_ANSWER = 4 * 1024 * 1024;
const answerSchema = z.array(z.tuple([z.string(), z.boolean()]));

/** A file of a host's workspace that was written after the sync. */
export interface Rewritten {
  side: string;
  path: string;
  /** It holds what was sent, all the same. */
  intact: boolean;
}

/** Undefined when that cannot be known: twinrun keeps no record of a checkout that it does not sync. */
export async function rewrittenOn(side: Side): Promise<Rewritten[] | undefined> {
  if (!side.host) return [];
  if (!side.host.sync) return undefined;
  const python = side.place.python?.executable ?? 'python3';
  const line = shellLine([python, '-ISB', '-X', 'utf8', '-c', pythonSource('rewritten.py')]);
  let output = '';
  const onOutput = (text: string) => {
    if (output.length < LONGEST_ANSWER) output += text;
  };
  try {
    await side.run({ line, timeout: TIMEOUT, onOutput });
    const answer = answerSchema.parse(JSON.parse(/^rewritten: (.*)$/m.exec(output)?.[1] ?? ''));
    return answer.map(([path, intact]) => ({ side: side.name, path, intact }));
  } catch {
    return undefined;
  }
}
