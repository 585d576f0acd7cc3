import { TextDecoder } from 'node:util';

const ENCODING_BY_MARK: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** The text of a file, with LF line ends. It is UTF-16 if a byte-order mark says so, and otherwise UTF-8. */
export function decodeText(bytes: Buffer): string {
  return withLineFeeds(decoderFor(bytes).decode(bytes));
}

/**
 * The same for a file in pieces, the first of which must hold the whole mark. Each piece of text ends with a line,
 * unless that line is longer than a piece.
 */
export async function* decodePieces(pieces: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let held = '';
  for await (const piece of pieces) {
    decoder ??= decoderFor(piece);
    const text = held + decoder.decode(piece, { stream: true });
    // The last character may be the first half of a CRLF.
    const cut = text.lastIndexOf('\n') + 1 || text.length - 1;
    held = text.slice(cut);
    yield withLineFeeds(text.slice(0, cut));
  }
  yield withLineFeeds(held + (decoder?.decode() ?? ''));
}

function decoderFor(start: Buffer): TextDecoder {
  return new TextDecoder(ENCODING_BY_MARK[start.toString('hex', 0, 2)] ?? 'utf-8');
}

function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}
