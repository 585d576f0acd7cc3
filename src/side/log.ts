import { closeSync, openSync, writeFileSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { incomplete, messageOf } from '../error.ts';
import { LIMITS } from '../limits.ts';
import { maskingOutput } from '../text/assigned-secrets.ts';
import { printableStream } from '../text/printable.ts';
import type { Secrets } from '../text/secrets.ts';

const END_BYTES = 1024 * 1024;
const TAIL_BYTES = 8192;
const PIECE_BYTES = 2048;
const START_LEFT_OUT = "[twinrun: the start of the command's output is only in the log]\n";
/** A cut may fall inside a secret or a key. So masking first reads this much before it, which is not shown. */
const LEAD_BYTES = 64 * 1024;

type SafeText = { write(bytes: Buffer): string; end(): string };

/** A stream of a side's bytes as text that is safe to show: decoded, printable and masked. */
export function safeText(secrets: Secrets, keepColour = false): SafeText {
  const [decoder, strip, masking] = [new StringDecoder(), printableStream(keepColour), maskingOutput(secrets)];
  return { write: (bytes) => masking.write(strip(decoder.write(bytes))), end: () => masking.end() };
}

/** One run's output. The file opens with the receipt block, and keeps only the start and the end of a flood. */
export class Log {
  private readonly text;
  private descriptor: number | undefined;
  /** What a wrapper prints before pytest starts waits here for the block. */
  private readonly early: Buffer[] = [];
  private readonly recent: Buffer[] = [];
  private totalBytes = 0;
  private skipped = 0;
  private dropped = 0;

  constructor(
    private readonly secrets: Secrets,
    private readonly file: string | undefined,
  ) {
    this.text = safeText(secrets);
  }

  begin(block: string): void {
    if (!this.file || this.descriptor !== undefined) return;
    this.write(this.secrets.maskTokens(block));
    for (const bytes of this.early.splice(0)) this.write(this.text.write(bytes));
  }

  add(bytes: Buffer): void {
    append(this.recent, bytes);
    this.totalBytes += bytes.length;
    while (this.totalBytes - this.dropped - (this.recent[0]?.length ?? 0) > LEAD_BYTES + END_BYTES)
      this.dropped += this.recent.shift()?.length ?? 0;
    if (!this.file) return;
    if (this.totalBytes - bytes.length >= LIMITS.logBytes - 2 * END_BYTES) this.skipped += bytes.length;
    else if (this.descriptor === undefined) append(this.early, bytes);
    else this.write(this.text.write(bytes));
  }

  /** The output so far, or the end of a long one, through `text`. */
  soFar(text: SafeText): string {
    return (this.totalBytes > END_BYTES ? START_LEFT_OUT : '') + this.last(END_BYTES, this.totalBytes, text);
  }

  /** Returns the end of the output. */
  end(): string {
    if (this.file) {
      const gap = `\n[twinrun: ${this.skipped - END_BYTES} bytes of output were left out here]\n`;
      this.begin('');
      this.write(
        (this.skipped > END_BYTES ? gap : '') + this.last(END_BYTES, this.skipped, this.text) + this.text.end(),
      );
      if (this.descriptor !== undefined) closeSync(this.descriptor);
    }
    const tail = safeText(this.secrets);
    return this.last(TAIL_BYTES, this.totalBytes, tail) + tail.end();
  }

  /** The last `count` bytes. If those are too many, the whole lines among the last `most`. */
  private last(most: number, count: number, text: SafeText): string {
    const recent = Buffer.concat(this.recent);
    if (count <= most) return text.write(recent.subarray(recent.length - count));
    text.write(recent.subarray(-LEAD_BYTES - most, -most));
    return text.write(recent.subarray(-most)).replace(/^.*\r?\n?/, '');
  }

  private write(text: string): void {
    try {
      this.descriptor ??= openSync(this.file ?? '', 'wx', 0o600);
      writeFileSync(this.descriptor, text);
    } catch (error) {
      throw incomplete('log-failed', `Cannot write ${this.file}: ${messageOf(error)}.`, 'Free some space here.', error);
    }
  }
}

/** Copies `bytes`, which may be a view of a far larger buffer, and joins small pieces, which cost more than they hold. */
function append(pieces: Buffer[], bytes: Buffer): void {
  const small = (pieces.at(-1)?.length ?? PIECE_BYTES) < PIECE_BYTES ? pieces.splice(-1) : [];
  pieces.push(Buffer.concat([...small, bytes]));
}
