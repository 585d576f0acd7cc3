import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { decodePieces, decodeText } from '../../src/text/decode.ts';

const TEXT = 'name: café – “5 €”\nnext\n';
const utf16 = (chars: string) => Buffer.from(chars, 'utf16le');

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a mark', Buffer.from(`\uFEFF${TEXT}`)],
  ['UTF-16 LE with a mark', utf16(`\uFEFF${TEXT}`)],
  ['UTF-16 BE with a mark', utf16(`\uFEFF${TEXT}`).swap16()],
  ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
  ['CR', Buffer.from(TEXT.replaceAll('\n', '\r'))],
])('reads %s whole or in pieces', async (_, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
  const pieces = [bytes.subarray(0, 2), ...[...bytes.subarray(2)].map((byte) => Buffer.of(byte))];
  expect(await text(decodePieces(Readable.from(pieces)))).toBe(TEXT);
});

test('one stray byte or NUL does not change how the rest is read', () => {
  expect(decodeText(Buffer.concat([Buffer.from(TEXT), Buffer.of(0xe2)]))).toBe(`${TEXT}\uFFFD`);
  expect(decodeText(Buffer.from(`${TEXT}\0`))).toBe(`${TEXT}\0`);
  expect(decodeText(Buffer.alloc(0))).toBe('');
});
