import { compareSides } from '../comparison.ts';
import type { Answer, Invocation } from '../invocation.ts';
import { withSession } from '../session.ts';

export default function compare(invocation: Invocation): Promise<Answer> {
  return withSession(invocation, (session) => compareSides(invocation, session));
}
