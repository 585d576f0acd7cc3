import { plural } from '../../text/words.ts';
import { defineField } from '../field.ts';

// Its moves are sequences of tests, which a receipt does not hold: explain/ makes them from the runs.
export const order = defineField({
  id: 'order',
  weight: 80,
  show: ({ count }) => plural(count, 'test'),
  compare(local, remote) {
    if (local.digest === remote.digest) return 'same';
    return {
      status: 'differs',
      note: local.count === remote.count ? 'as many tests, but in another sequence' : undefined,
    };
  },
  decision: () => ({
    first: 'Run the same tests in one order: look at PYTEST_ADDOPTS, and try -p no:randomly',
    notYet: 'Marking the test as flaky',
  }),
});
