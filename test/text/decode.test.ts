import { expect, test } from 'vitest';
import { decodeText } from '../../src/text/decode.ts';

const TEXT = 'name: café – “5 €”\nnext\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a mark', Buffer.from(`\uFEFF${TEXT}`)],
  ['UTF-16 LE', utf16(TEXT)],
  ['UTF-16 LE with a mark', utf16(`\uFEFF${TEXT}`)],
  ['UTF-16 BE', utf16(TEXT).swap16()],
  ['UTF-16 BE with a mark', utf16(`\uFEFF${TEXT}`).swap16()],
  ['UTF-16 BE cut inside a character', Buffer.concat([utf16(TEXT).swap16(), Buffer.of(0)])],
  ['Windows-1252', Buffer.from('name: caf\xe9 \x96 \x935 \x80\x94\nnext\n', 'latin1')],
  ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
  ['CR', Buffer.from(TEXT.replaceAll('\n', '\r'))],
])('reads %s and leaves the bytes alone', (_, bytes) => {
  const before = Buffer.from(bytes);
  expect(decodeText(bytes)).toBe(TEXT);
  expect(bytes).toEqual(before);
});

test('one stray byte or NUL does not change how the rest is read', () => {
  expect(decodeText(Buffer.concat([Buffer.from(TEXT), Buffer.of(0xe2)]))).toBe(`${TEXT}\uFFFD`);
  expect(decodeText(Buffer.from(`${TEXT}\0`))).toBe(`${TEXT}\0`);
  expect(decodeText(Buffer.alloc(0))).toBe('');
});
