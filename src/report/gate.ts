import type { Result } from '../result/index.ts';
import type { Style } from './layout.ts';

export function gateSection(_result: Result, _style: Style): string[] {
  return [];
}
