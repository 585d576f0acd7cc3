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

/** Every block in a log. Those of several containers may be interleaved, and are told apart by their prefixes. */
export function findBlocks(text: string): Block[] {
  if (!/receipt\s===/.test(text)) return [];
  const blocks: Block[] = [];
  const open: OpenBlock[] = [];
  for (const [index, raw] of text.split('\n').entries()) {
    if (open.length === 0 && !raw.includes('===')) continue;
    // A paste from a web page has no-break spaces, and one from a chat may close its code fence on the last line.
    const line = raw
      .replaceAll('\u00a0', ' ')
      .trimEnd()
      .replace(/ ?```$/, '');
    const marker = [BLOCK_START, BLOCK_END].find((text) => line.endsWith(text));
    const entry = marker ? null : ENTRY.exec(line);
    if (!marker && !entry) continue;
    const prefix = line.slice(0, entry ? entry.index : -(marker?.length ?? 0));
    // A shell's trace of the command that prints the line.
    if (/\b(?:echo|printf) ['"]?$/.test(prefix)) continue;
    const shape = shapeOf(prefix);
    const own = open.findLast((block) => block.shape === shape);
    const block = own ?? open.at(-1);
    if (entry) {
      const values = own ? own.values : block?.loose;
      const key = entry[1] ?? '';
      if (!values?.has(key)) values?.set(key, line.slice(entry.index + entry[0].length).trim());
    } else if (marker === BLOCK_START) {
      if (own) blocks.push(close(open, own));
      open.push({ line: index + 1, shape, values: new Map(), loose: new Map(), lacks: 'end' });
    } else if (block) blocks.push({ ...close(open, block), lacks: undefined });
    else blocks.push({ line: index + 1, values: new Map(), lacks: 'start' });
  }
  blocks.push(...[...open].map((block) => close(open, block)));
  return blocks.filter((block) => !isTemplate(block)).sort((a, b) => a.line - b.line);
}

/** Times and counters change from line to line. The number in `web-1` or `[gw1]` names a process, and stays. */
function shapeOf(prefix: string): string {
  return prefix.replace(/(?<![a-z][-_]?\d{0,9})\d+/g, '0').replace(/\s+/g, '');
}

function close(open: OpenBlock[], block: OpenBlock): Block {
  open.splice(open.indexOf(block), 1);
  return { line: block.line, lacks: block.lacks, values: new Map([...block.loose, ...block.values]) };
}

/** CI systems echo a step's source before its output, with `$(python -V)` still in it. */
function isTemplate({ values }: Block): boolean {
  return /[${`%]/.test(values.get('python_version') ?? '');
}
