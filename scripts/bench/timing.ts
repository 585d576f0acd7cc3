export interface Contender {
  /** Not timed. */
  before?(): Promise<unknown> | unknown;
  /** Timed, unless it gives its own seconds. */
  run(): Promise<unknown>;
}

/** The median seconds of each. They take turns, so that a busy moment is shared out; the first round only warms up. */
export async function medians<Name extends string>(
  rounds: number,
  contenders: Record<Name, Contender>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<Contender>(contenders).map(([name, contender]) => ({
    name,
    contender,
    times: [] as number[],
  }));
  for (let round = 0; round <= rounds; round += 1) {
    for (const { contender, times } of entries) {
      await contender.before?.();
      const start = performance.now();
      const own = await contender.run();
      if (round > 0) times.push(typeof own === 'number' ? own : (performance.now() - start) / 1000);
    }
  }
  const middle = (times: number[]) => times.sort((a, b) => a - b)[times.length >> 1];
  return Object.fromEntries(entries.map(({ name, times }) => [name, middle(times)])) as Record<Name, number>;
}

/** One line of the results, as a row of a Markdown table. */
export function report(work: string, measure: string, value: number, target?: number): void {
  const shown = Number.isInteger(value) ? value.toLocaleString('en-US') : value.toFixed(2);
  const verdict =
    target === undefined ? '' : value <= target ? 'met' : `missed by ${Math.ceil((value / target - 1) * 100)}%`;
  console.log(`| ${work} | ${measure} | ${shown} | ${target ?? ''} | ${verdict} |`);
}

export function reportSeconds(work: string, seconds: Record<string, number>): void {
  console.error(
    `  ${work}: ${Object.entries(seconds)
      .map(([name, value]) => `${name} ${value.toFixed(3)} s`)
      .join(', ')}`,
  );
}
