import type { TestResult } from '../outcomes/index.ts';
import type { Receipt } from '../receipt/index.ts';

/** What one file says about a side. */
export interface Saved {
  name: string;
  /** Only a JUnit file has none. */
  receipt?: Receipt;
  tests?: SavedTests;
  /** What the user should know about the way in which it was read. */
  notes: string[];
}

export interface SavedTests {
  named: TestResult[];
  /** JUnit spells ids in its own way, and knows fewer outcomes. */
  fromJunit?: boolean;
  /** Where a file names only the tests that did not pass: how many did. */
  unnamedPasses?: number;
  /** The run is on record as no pass, whatever its tests say. */
  notGreen?: boolean;
}

/** Hides the values of secret variables. */
export type Mask = (text: string) => string;
