import { isUtf8 } from 'node:buffer';

/** Bytes 0x80 to 0x9F of Windows-1252. Some Node releases decode that label as Latin-1, which lacks them. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

/** The text of a file as an editor or a shell redirection saved it, with LF line ends and no byte-order mark. */
export function decodeText(bytes: Buffer): string {
  return decode(bytes)
    .replace(/^\uFEFF+/, '')
    .replace(/\r\n?/g, '\n');
}

function decode(bytes: Buffer): string {
  const order = utf16Order(bytes);
  if (order) {
    const whole = bytes.subarray(0, bytes.length - (bytes.length % 2));
    return (order === 'little' ? whole : Buffer.from(whole).swap16()).toString('utf16le');
  }
  if (isUtf8(bytes)) return bytes.toString();
  const lossy = bytes.toString();
  if (lossy.startsWith('\uFEFF') || isMostlyUtf8(lossy)) return lossy;
  return bytes.toString('latin1').replace(/[\x80-\x9f]/g, (char) => WINDOWS_1252.charAt(char.charCodeAt(0) - 0x80));
}

/** Without a mark, UTF-16 shows in the zero half of each ASCII character. */
function utf16Order(bytes: Buffer): 'little' | 'big' | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'little';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'big';
  const pairs = Math.min(bytes.length >> 1, 2048);
  let little = 0;
  let big = 0;
  for (let pair = 0; pair < pairs; pair++) {
    const first = bytes[2 * pair] === 0;
    const second = bytes[2 * pair + 1] === 0;
    if (second && !first) little++;
    if (first && !second) big++;
  }
  if (Math.abs(little - big) <= pairs / 4) return undefined;
  return little > big ? 'little' : 'big';
}

/** A UTF-8 log that was cut inside a character, or holds a stray byte, is still UTF-8. */
function isMostlyUtf8(lossy: string): boolean {
  let balance = 0;
  for (const [char] of lossy.matchAll(/[\u0080-\uffff]/g)) balance += char === '\uFFFD' ? -1 : 1;
  return balance >= 0;
}
