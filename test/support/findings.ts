import { expect } from 'vitest';
import type { Finding, Result } from '../../src/result/index.ts';
import type { CallOptions, Scene } from './scene.ts';

const shortName = (id: string) => id.split('::').at(-1) ?? id;

/** Each finding as `test name: kind cause+cause`. */
export function answers({ findings }: Result): string[] {
  return findings
    .map(({ test, kind, causes }) => `${shortName(test)}: ${kind} ${causes.toSorted().join('+')}`.trim())
    .sort();
}

export function findingOf({ findings }: Result, name: string): Finding {
  const finding = findings.find(({ test }) => shortName(test) === name);
  if (!finding) throw new Error(`no finding for ${name}`);
  return finding;
}

/** Pastes each printed line into a shell, and sees its tests fail. */
export async function expectReproduced(scene: Scene, findings: Finding[], options: CallOptions = {}): Promise<void> {
  for (const line of new Set(findings.map(({ reproduce }) => reproduce))) {
    const { code, out } = await scene.shell(line ?? 'echo no line', options);
    expect(code, `${line}\n${out}`).toBe(1);
    for (const { test } of findings.filter(({ reproduce }) => reproduce === line))
      expect(out).toContain(`FAILED ${test}`);
  }
}
