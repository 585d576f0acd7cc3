import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { orNothing } from '../../error.ts';
import { statsOf } from '../../files.ts';
import { type Mirror, mirrorSchema } from '../../result/index.ts';
import type { Job, Side } from '../../side/index.ts';
import { sha256 } from '../../text/sha256.ts';

/**
 * A mirror of any other format is made anew. A record without the key is of format 1, whose packages may have come
 * from the wrong index.
 */
const FORMAT = 2;
const INSTALLED = /\.(?:dist-info|egg-info|egg-link|pth)$/;
const INSTALLER_VARIABLE = /^(?:PIP_|UV_|PATH$)|_proxy$/i;

const recordSchema = z.object({ format: z.literal(FORMAT), stamp: z.string(), mirror: mirrorSchema });

/** A mirror is made anew when this changes. Every install writes its package's RECORD, so no file need be read. */
export function stampOf({ localPython: python, host }: Side, { settings }: Job): string {
  const installed = (python?.path ?? []).flatMap((folder) =>
    (orNothing(() => readdirSync(folder)) ?? [])
      .filter((name) => INSTALLED.test(name))
      .sort()
      .map((name) => {
        const stats = statsOf(join(folder, name, 'RECORD')) ?? statsOf(join(folder, name));
        return [folder, name, stats?.size, stats?.mtimeMs, stats?.ino];
      }),
  );
  const interpreter = [python?.executable, python?.version, statsOf(python?.executable ?? '')?.mtimeMs];
  const variables = Object.entries({ ...host?.env, ...settings.env }).filter(([name]) => INSTALLER_VARIABLE.test(name));
  return sha256(JSON.stringify([interpreter, python?.editable, installed, host?.python, variables]));
}

export function recordOf(stamp: string, mirror: Mirror): string {
  return JSON.stringify({ format: FORMAT, stamp, mirror });
}

/** What the host says that it has, if that was made for this stamp. */
export function readRecord(text: string, stamp: string): Mirror | undefined {
  const record = recordSchema.safeParse(orNothing(() => JSON.parse(text))).data;
  return record?.stamp === stamp ? record.mirror : undefined;
}
