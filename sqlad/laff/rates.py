"""How often each variable's cells go wrong, and in which way, as the table itself shows it."""

from collections.abc import Sequence

import numpy as np

from sqlad.arrays import Codes, Floats, Ints, sums
from sqlad.columns.hashing import combine, group
from sqlad.laff.family import Table
from sqlad.laff.gaps import unexpected_gap_rate
from sqlad.laff.tune import T
from sqlad.laff.variables import Variable

_FIRST_GUESS = T("start", 0.003)
"""High, because the estimate only comes down: errors that are not looked for are taken for real exceptions."""
_PRIOR_ERRORS = T("floor", 0.15)
"""Of each way, in a table that shows none. It does not grow with the table, so the bar for a finding does."""
_PRIOR_ROWS = 200
_ERRORS_PER_SURE_ONE = T("boost", 1.3)
_MOST_SWAPPED = T("most", 0.3)
"""Of a value's rows. A value is never wrong only because it is rare."""
_UNIFORM, _BY_FREQUENCY, _GAP, _NEW = range(4)


class ErrorRates:
    """A cell is turned into any other value, a value as often as it occurs, a gap, or a value that no other row holds.

    Beyond these four ways, one value can attract errors, as a form's default does.
    """

    def __init__(self, variable: Variable, counts: Ints, rows: int, holders: Sequence[tuple[Table, int]]) -> None:
        """`holders` are the tables that hold the variable, with its place in each."""
        self._rows = rows
        self._least_gap_rate = 0 if variable.is_binned else unexpected_gap_rate(variable.gaps, counts, holders)
        counts = np.append(counts, 0)
        gaps, lone = np.append(variable.gaps, False), counts <= 1
        self._ordinary = ~gaps & ~lone
        uniform, by_frequency = self._ordinary / max(variable.size - 1, 1), self._ordinary * counts / rows
        self._ways = np.stack([uniform, by_frequency, gaps, lone & ~gaps])
        self.shares = np.array([_FIRST_GUESS, _FIRST_GUESS, _FIRST_GUESS, _FIRST_GUESS / 10])
        self._most = _MOST_SWAPPED * counts / rows
        self._attracted = _ERRORS_PER_SURE_ONE * _strays(holders, len(counts)) / rows

    @property
    def by_value(self) -> Floats:
        """For each code, and last for a new value, the chance that another value is turned into it."""
        swaps = np.minimum(self.shares[:_GAP] @ self._ways[:_GAP] + self._attracted, self._most) * self._ordinary
        return swaps + np.maximum(self.shares[_GAP:], [self._least_gap_rate, 0]) @ self._ways[_GAP:] + 1e-30

    def update(self, values: Codes, repairs: Ints, errors: Floats, rows_seen: int, errors_in_tables: float) -> None:
        """`errors` is how many cells, among `rows_seen` rows, surely hold each of `values` in place of `repairs`."""
        parts = np.vstack([self.shares[:, None] * self._ways[:, values], self._attracted[values]]) + 1e-300
        found = (parts / parts.sum(axis=0) @ errors)[:-1] * _ERRORS_PER_SURE_ONE * self._rows / rows_seen
        # One pair that is often confused may be a real exception. A value that attracts errors takes them from many.
        pairs, firsts = group(combine([values, repairs], len(values)))
        spread = sums(values[firsts], np.minimum(sums(pairs, errors), 3), len(self._most))
        attracts = (self._attracted > 0) & (spread > 4)
        self._attracted = attracts * _ERRORS_PER_SURE_ONE * sums(values, errors, len(self._most)) / rows_seen
        # A few errors in a large table are in its counts but not in its sample.
        found[:_GAP] += max(0, min(errors_in_tables, 3 * (self._rows / rows_seen - 1)) - found.sum()) / 2
        self.shares = (found + _PRIOR_ERRORS) / (self._rows + _PRIOR_ROWS)

    def raise_swaps_to(self, shares: Floats) -> None:
        self.shares[:_GAP] = np.maximum(self.shares, shares)[:_GAP]


def _strays(holders: Sequence[tuple[Table, int]], size: int) -> Floats:
    """For the values that stand out by it, how many rows they have in contexts that all but fix another value."""
    most = np.zeros(size)
    for table, place in holders:
        totals, groups = table.totals[place], table.groups[place]
        is_fixed = sums(groups, (totals >= 16) & (table.counts >= 0.9 * totals))[groups] > 0
        strays = sums(table.codes[place], table.counts * (is_fixed & (table.counts <= 3)), size)
        most = np.maximum(most, strays * (strays > 10 + 5 * strays.mean()))
    return most
