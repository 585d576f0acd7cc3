/**
 * The bundle's `Intl.Segmenter`. string-width makes one as it loads, and the first costs 15 ms of Unicode tables,
 * which text in ASCII has no need of.
 */
class LazySegmenter {
  #real: Intl.Segmenter | undefined;

  segment(text: string): Iterable<{ segment: string }> {
    if (/^[ -~]*$/.test(text)) return Array.from(text, (segment) => ({ segment }));
    const { Segmenter } = Intl;
    this.#real ??= new Segmenter();
    return this.#real.segment(text);
  }
}

export { LazySegmenter as 'Intl.Segmenter' };
