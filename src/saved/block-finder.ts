import { BLOCK_END, BLOCK_START, usualValues } from '../receipt/index.ts';

/** The lines of one block in a log, without whatever the log put before each. */
export interface Block {
  /** Where it begins, from 1; where it ends, if its beginning is lost. */
  line: number;
  values: Map<string, string>;
  lacks?: 'start' | 'end';
}

interface OpenBlock extends Block {
  shape: string;
  /** From lines whose prefix has another shape. They only fill gaps, since another process may have printed them. */
  loose: Map<string, string>;
}

const KEYS = [...Object.keys(usualValues({})), 'field\\.\\w+'];
const ENTRY = new RegExp(`(?<![\\w.])(${KEYS.join('|')}):(?=\\s|$)`);

/** Past this many, the oldest block that is still open counts as cut off. */
const MOST_OPEN = 200;

/** Finds every block in a log. Those of several containers may be interleaved, and are told apart by their prefixes. */
export function blockFinder(onBlock: (block: Block) => void) {
  const open: OpenBlock[] = [];
  const close = (block: OpenBlock, lacks?: 'end') => {
    open.splice(open.indexOf(block), 1);
    const values = new Map([...block.loose, ...block.values]);
    if (!isTemplate(values)) onBlock({ line: block.line, lacks, values });
  };
  const addLine = (raw: string, number: number) => {
    if (open.length === 0 && !raw.includes('===')) return;
    // A paste from a web page has no-break spaces, and one from a chat may close its code fence on the last line.
    const line = raw
      .replaceAll('\u00a0', ' ')
      .trimEnd()
      .replace(/ ?```$/, '');
    const marker = [BLOCK_START, BLOCK_END].find((text) => line.endsWith(text));
    const entry = marker ? null : ENTRY.exec(line);
    if (!marker && !entry) return;
    const prefix = line.slice(0, entry ? entry.index : -(marker?.length ?? 0));
    // A shell's trace of the command that prints the line.
    if (/\b(?:echo|printf) ['"]?$/.test(prefix)) return;
    const shape = shapeOf(prefix);
    const own = open.findLast((block) => block.shape === shape);
    const block = own ?? open.at(-1);
    if (entry) {
      const values = own ? own.values : block?.loose;
      const key = entry[1] ?? '';
      if (!values?.has(key)) values?.set(key, line.slice(entry.index + entry[0].length).trim());
    } else if (marker === BLOCK_START) {
      const cut = own ?? open.at(-MOST_OPEN);
      if (cut) close(cut, 'end');
      open.push({ line: number, shape, values: new Map(), loose: new Map() });
    } else if (block) close(block);
    else onBlock({ line: number, values: new Map(), lacks: 'start' });
  };
  const end = () => {
    for (const block of [...open]) close(block, 'end');
  };
  return { addLine, end };
}

/** Times and counters change from line to line. The number in `web-1` or `[gw1]` names a process, and stays. */
function shapeOf(prefix: string): string {
  return prefix
    .slice(-1000)
    .replace(/(?<![a-z][-_]?\d{0,9})\d+/g, '0')
    .replace(/\s+/g, '');
}

/** CI systems echo a step's source before its output, with `$(python -V)` still in it. */
function isTemplate(values: Block['values']): boolean {
  return /[${`%]/.test(values.get('python_version') ?? '');
}
