import { defineField, type Move } from '../field.ts';

export const hashseed = defineField({
  id: 'hashseed',
  show({ declared, effective }) {
    if (effective !== null) return String(effective);
    return declared && declared !== 'random' ? `random (${declared} is ignored)` : declared || 'unset';
  },
  compare(local, remote) {
    if (local.effective === null && remote.effective === null) return 'unfrozen';
    if (local.effective !== remote.effective) return 'differs';
    if (local.fingerprint && remote.fingerprint && local.fingerprint !== remote.fingerprint) {
      return { status: 'differs', note: 'one seed, but the two interpreters hash strings differently' };
    }
    return local.declared === remote.declared ? 'same' : 'equivalent';
  },
  decision: () => ({
    first: 'Rerun both sides with PYTHONHASHSEED=0: the order of items in a set depends on it',
    notYet: 'Editing golden strings',
  }),
  brief: { first: 'Set PYTHONHASHSEED=0 on both sides', notYet: 'Editing golden strings' },
  moves: ({ own, other }) =>
    other.effective === null || other.effective === own.effective ? [] : [seedMove(other.effective)],
  shakes: (own, seed) =>
    Array.from({ length: 8 }, (_, index) => 1 + ((seed + index * 7919) % 99_991))
      .filter((value) => value !== own.effective)
      .map(seedMove),
});

export function seedMove(seed: number): Move {
  return {
    field: 'hashseed',
    label: `PYTHONHASHSEED=${seed}`,
    conditions: { env: { PYTHONHASHSEED: String(seed) } },
    took: (receipt) => receipt.hashseed?.effective === seed,
  };
}
