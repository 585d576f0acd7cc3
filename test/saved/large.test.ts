import { closeSync, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodePieces, decodeText } from '../../src/text/decode.ts';
import { field, Scene } from '../support/scene.ts';

const SAMPLE = join(import.meta.dirname, '../samples/laptop.txt');
const BLOCK = readFileSync(SAMPLE, 'utf8');
// Reading takes time for each line, and memory for each character.
const LINE = `2031-01-02T03:04:05Z the total of the cart is 3 € ${'='.repeat(200)}${'x'.repeat(10_000)}\n`;
const ASCII = LINE.replace('€', 'e');
const heapOf = (megabytes: number) => ({ NODE_OPTIONS: `--max-old-space-size=${megabytes}` });
const UNCLOSED = '{\n  "format": "JSON that is never closed",\n';

// V8 keeps text with a € in two bytes a character, so each of these would take more than the whole heap.
test.each<[number, string, string, (text: string) => Buffer]>([
  [34, 'gzip', ASCII, (text) => gzipSync(text)],
  [17, 'UTF-16', LINE, (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  [34, 'one line', '.'.repeat(100), (text) => Buffer.from(text)],
  [34, 'a JSON object a line', `${JSON.stringify({ log: ASCII })}\n`, (text) => Buffer.from(text)],
  [17, 'a block after every 50 kB', LINE.repeat(5) + BLOCK, (text) => Buffer.from(text)],
])('a log of %i million characters (%s) is read in a heap of 32 MB', async (size, _, line, encode) => {
  const scene = new Scene({}, { git: false });
  const megabyte = encode(line.repeat(1e6 / line.length));
  const file = openSync(join(scene.root, 'ci.log'), 'w');
  writeSync(file, encode(line.startsWith('{') ? line : `start\n${UNCLOSED}`));
  for (let count = 0; count < size; count += 1) writeSync(file, megabyte);
  writeSync(file, encode(BLOCK));
  closeSync(file);
  const result = await scene.json(['diff', SAMPLE, 'ci.log'], { env: heapOf(32) });
  expect([result.verdict, field(result, 'interpreter')?.status]).toEqual(['pass', 'same']);
});

test('a gzip file that is cut off is an error, and not a shorter log', async () => {
  const scene = new Scene({}, { git: false });
  const result = await scene.json(['diff', SAMPLE, '-'], {
    input: gzipSync(BLOCK + LINE.repeat(100)).subarray(0, -20),
  });
  expect(result.error).toMatchObject({
    code: 'unreadable-file',
    message: 'Cannot read stdin: unexpected end of file.',
  });
});

test('wherever a file is cut into pieces, its text is the same', async () => {
  const text = fc.array(fc.constantFrom('a', '\r', '\n', 'é', '€', '😀'), { maxLength: 30 });
  const cuts = fc.array(fc.integer({ min: 1, max: 5 }), { size: 'medium' });
  const property = fc.asyncProperty(text, cuts, fc.constantFrom('utf8', 'utf16le'), async (chars, sizes, encoding) => {
    const bytes = Buffer.from(`\uFEFF${chars.join('')}`, encoding as BufferEncoding);
    let at = 0;
    const pieces = [3, ...sizes, bytes.length].map((size) => {
      at += size;
      return bytes.subarray(at - size, at);
    });
    let decoded = '';
    for await (const piece of decodePieces(Readable.from(pieces))) decoded += piece;
    expect(decoded).toBe(decodeText(bytes));
  });
  await fc.assert(property, { seed: 4, numRuns: 300 });
});

test('6,000 failures with long tracebacks are read in a heap of 64 MB', async () => {
  const names = Array.from({ length: 6000 }, (_, index) => `test_total[€-${index}]`);
  const source = `${'    assert total(cart) == 3\n'.repeat(3)}cart = ${'€'.repeat(5000)}\n`;
  const log = [
    `${BLOCK.slice(0, BLOCK.indexOf('\n...'))}\n=== test session starts ===\n=== FAILURES ===\n`,
    ...names.map((name) => `___ ${name} ___\n${source}E   assert 2 == 3\n\ntest_cart.py:3: AssertionError\n`),
    '=== short test summary info ===\n',
    ...names.map((name) => `FAILED test_cart.py::${name} - assert 2 == 3\n`),
    '=== 6000 failed in 9.00s ===\n',
  ];
  const scene = new Scene(
    { 'ci.log': log.join(''), 'block.txt': BLOCK.slice(0, BLOCK.indexOf('\n...')) },
    { git: false },
  );
  const result = await scene.json(['diff', 'block.txt', 'ci.log'], { env: heapOf(64) });
  expect(result.sides[1]?.counts).toEqual({ failed: 6000 });
});
