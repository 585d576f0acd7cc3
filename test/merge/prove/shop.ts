import type { Result } from '../../../src/result/index.ts';
import type { Files } from '../../support/folder.ts';
import { Scene } from '../../support/scene.ts';

/** A project with `before` committed, and `after` written over it. */
export function changed(before: Files, after: Files, options?: ConstructorParameters<typeof Scene>[1]): Scene {
  const scene = new Scene(before, options);
  scene.write(after);
  return scene;
}

/** Each verdict, by the test's name within its file. */
export function verdicts({ tests }: Result): Record<string, string> {
  return Object.fromEntries(tests.map(({ id, verdict }) => [id.replace(/^.*?::/, ''), verdict]));
}

export function statuses({ changes }: Result): Record<string, string> {
  return Object.fromEntries(changes.map((change) => [change.function, change.status]));
}
