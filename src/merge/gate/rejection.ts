import type { Rejection } from '../../report/index.ts';

/** Thrown where a test record is so faulty that nothing more can be said of it. */
export class Rejected extends Error {
  constructor(readonly rejection: Rejection) {
    super(rejection.code);
  }
}
