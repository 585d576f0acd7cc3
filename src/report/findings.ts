import type { Result } from '../result/index.ts';
import type { Style } from './layout.ts';

export function findingSection(_result: Result, _style: Style): string[] {
  return [];
}
