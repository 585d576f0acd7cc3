/**
 * The few of `items` that make `holds` true, given that all of them do and none does not. Order is kept.
 *
 * It bisects for the shortest prefix that still holds, keeps that prefix's last item, and repeats before it:
 * about log2(n) calls for each item found. That assumes that adding items never helps, so where it finds more
 * than one, delta debugging then checks that none can be left out. `onDoubt` is called before each search for a third
 * or further item, which is more often a sign that `holds` is not steady.
 */
export async function minimise<Item>(
  items: Item[],
  holds: (subset: Item[]) => Promise<boolean>,
  onDoubt?: (count: number) => Promise<void>,
): Promise<Item[]> {
  let found: Item[] = [];
  let rest = items;
  while (rest.length > 0 && (found.length === 0 || !(await holds(found)))) {
    if (found.length > 1) await onDoubt?.(found.length);
    let [short, enough] = [0, rest.length];
    while (enough - short > 1) {
      const middle = (short + enough) >> 1;
      if (await holds([...rest.slice(0, middle), ...found])) enough = middle;
      else short = middle;
    }
    found = [rest[enough - 1] as Item, ...found];
    rest = rest.slice(0, enough - 1);
  }
  return withoutNeedless(found, holds);
}

/** Delta debugging by complements: tries leaving out ever smaller chunks, until no single item can go. */
async function withoutNeedless<Item>(items: Item[], holds: (subset: Item[]) => Promise<boolean>): Promise<Item[]> {
  for (let size = items.length >> 1; size > 0; size >>= 1) {
    for (let start = 0; start < items.length; start += size) {
      const rest = items.toSpliced(start, size);
      if (await holds(rest)) return withoutNeedless(rest, holds);
    }
  }
  return items;
}
