import { createReadStream } from 'node:fs';
import { addAbortSignal, type Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { badInput, interrupted, messageOf } from '../error.ts';

const LARGEST_FILE = 256 * 1024 * 1024;
const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

/** The bytes of a file, a pipe, or stdin for `-`. A gzip file is unpacked. */
export async function readBytes(path: string, name: string, signal: AbortSignal): Promise<Buffer> {
  let bytes: Buffer;
  try {
    bytes = await drain(addAbortSignal(signal, path === '-' ? process.stdin : createReadStream(path)));
    if (bytes[0] === 0x1f && bytes[1] === 0x8b) bytes = gunzipSync(bytes, { maxOutputLength: LARGEST_FILE });
  } catch (error) {
    if (signal.aborted) throw interrupted();
    const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    const hint = 'Name a saved receipt, a log that holds a receipt block, or a JUnit file.';
    throw badInput('unreadable-file', `Cannot read ${name}: ${reason}.`, hint, error);
  }
  if (bytes.toString('latin1', 0, 4) !== 'PK\x03\x04') return bytes;
  throw badInput('unreadable-file', `${name} is a zip archive.`, "Unpack it, and name the job's log inside.");
}

async function drain(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LARGEST_FILE) throw new RangeError(`it is over ${LARGEST_FILE >> 20} MB, so cut it down to the block`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
