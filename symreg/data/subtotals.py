"""Rows that hold the sum of the group just beneath or just above them.

One such sum is often a coincidence. It counts when it recurs in the next groups, until chance no
longer explains it.
"""

import numpy as np

MAX_GROUPS = 4  # in a run: by then even two-digit sums are beyond chance
CHANCE = 0.003  # of finding such a run anywhere in a table
MIN_CHANCE = 1 / 300  # of one agreement, as a value with many digits may be a round one in disguise


def find_subtotal(values: np.ndarray, places: np.ndarray, fitted: np.ndarray) -> int | None:
    """`values` has a line for each column, with 0 for a gap. `places` are their last digits' worth.

    Only a row that would be `fitted` is returned.
    """
    units = np.rint(values / places[:, None]).astype(np.int64)
    rows = np.arange(len(fitted))
    for order in (rows, rows[::-1]):
        for lead in range(len(units)):
            found = (_chances(units[:, order], lead) * len(rows) < CHANCE) & fitted[order]
            if found.any():
                return int(order[found].min())
    return None


def _chances(units: np.ndarray, lead: int) -> np.ndarray:
    """For each row, the chance of its agreement with the rows beneath, if it is no subtotal.

    The `lead` column says where each group ends. Only the best of the others is heard beside it,
    as they may be copies of each other.
    """
    rows, sizes = np.arange(units.shape[1]), np.abs(units[lead])
    running, members = np.cumsum(sizes), np.cumsum(sizes > 0)
    last = np.searchsorted((running[:-1] + running[1:]) / 2, running + sizes).clip(rows)
    count = members[last] - members
    sums = np.cumsum(units, axis=1)
    misses = units - (sums[:, last] - sums)
    agrees = (np.abs(misses) <= 0.5 + np.sqrt(count) / 2) & (units != 0) & (count > 1)
    if not agrees[lead].any():
        return np.ones(len(rows))
    # A column in proportion to the lead agrees whenever that does, and so tells nothing.
    surprises = misses - misses[lead] * units / np.maximum(sizes, 1) * np.sign(units[lead])
    spread = np.abs(units) / count
    others = np.arange(len(units)) != lead
    usual = np.median(np.abs(surprises[:, (count > 1) | agrees[lead]]), axis=1, keepdims=True)
    spread[others] = np.minimum(spread, 2 * usual)[others]
    step = np.gcd(np.gcd(units, units[:, last]), np.roll(units, -1, axis=1))
    single = np.where(agrees, ((2 * np.abs(misses) + step) / spread).clip(MIN_CHANCE, 1), np.inf)

    best, run, heads = np.ones(len(rows)), single.copy(), rows
    for _ in range(MAX_GROUPS - 1):
        following = np.minimum(last[heads] + 1, rows[-1])
        # The same sum again is no more evidence: a design repeats its doses.
        run[(units[:, following] == units[:, heads]) | (units[:, following] == units)] = np.inf
        heads = following
        run *= single[:, heads]
        second = np.min(run[others] * others.sum(), axis=0, initial=1)
        best = np.fmin(best, run[lead] * second)
    return best
