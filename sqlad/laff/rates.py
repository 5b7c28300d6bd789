"""How often each variable's cells go wrong, and in which way, as the table itself shows it."""

import numpy as np

from sqlad.arrays import Codes, Floats, Ints
from sqlad.laff.attraction import attraction_rates
from sqlad.laff.family import Holders
from sqlad.laff.unexpected import even_violation_rate, unexpected_gap_rate
from sqlad.laff.variables import Variable

_FIRST_GUESS = 0.004
"""High, because errors that are not looked for are taken for real exceptions."""
_PRIOR_ERRORS = 0.6
"""Of each way, in a table of one column that shows none. It falls with more columns and does not grow with the rows,
so the bar for a finding rises with the number of cells."""
PRIOR_ROWS = 200
_ERRORS_PER_SURE_ONE = 1.3
_MOST_SWAPPED = 0.3
"""Of a value's rows. A value is never wrong only because it is rare."""
_UNIFORM, _BY_FREQUENCY, _GAP, _NEW = range(4)


class ErrorRates:
    """A cell is turned into any other value, a value as often as it occurs, a gap, or a value that no other row holds.

    Beyond these four ways, one value can attract errors, as a form's default does.
    """

    def __init__(self, variable: Variable, counts: Ints, rows: int, holders: Holders, width: int) -> None:
        self._rows = rows
        self._least_gap_rate = 0 if variable.is_binned else unexpected_gap_rate(variable.gaps, counts, holders)
        self._least_swap_rate = (
            0
            if variable.is_binned or variable.is_quantity
            else _ERRORS_PER_SURE_ONE * even_violation_rate(counts, holders) / 2
        )
        self._prior_errors = _PRIOR_ERRORS / np.sqrt(width)
        counts = np.append(counts, 0)
        gaps, lone = np.append(variable.gaps, False), counts <= 1
        self._ordinary = ~gaps & ~lone
        uniform, by_frequency = self._ordinary / max(variable.size - 1, 1), self._ordinary * counts / rows
        self._ways = np.stack([uniform, by_frequency, gaps, lone & ~gaps])
        self.shares = np.array([_FIRST_GUESS, _FIRST_GUESS, _FIRST_GUESS, _FIRST_GUESS / 10])
        self._ceilings = _ceilings(holders, self._ways[:_GAP])
        self._most = _MOST_SWAPPED * counts / rows
        self._attracted = attraction_rates(holders, len(counts)) * (not variable.is_binned)

    @property
    def by_value(self) -> Floats:
        """For each code, and last for a new value, the chance that another value is turned into it."""
        swaps = (
            np.minimum(
                np.minimum(np.maximum(self.shares[:_GAP], self._least_swap_rate), self._ceilings) @ self._ways[:_GAP]
                + self._attracted,
                self._most,
            )
            * self._ordinary
        )
        return swaps + np.maximum(self.shares[_GAP:], [self._least_gap_rate, 0]) @ self._ways[_GAP:] + 1e-30

    def update(self, values: Codes, errors: Floats, rows_seen: int, errors_in_tables: float) -> None:
        """`errors` is how many cells with each of `values`, among `rows_seen` rows, are surely wrong."""
        parts = np.vstack([self.shares[:, None] * self._ways[:, values], self._attracted[values]]) + 1e-300
        found = (parts / parts.sum(axis=0) @ errors)[:-1] * _ERRORS_PER_SURE_ONE
        # The first error is left out: it would vouch for its own rate, and is no sign of more outside the sample.
        found *= max(0, 1 - _ERRORS_PER_SURE_ONE / max(found.sum(), 1e-9)) * self._rows / rows_seen
        # A few errors in a large table are in its counts but not in its sample.
        found[:_GAP] += max(0, min(errors_in_tables, 3 * (self._rows / rows_seen - 1)) - found.sum()) / 2
        self.shares = (found + self._prior_errors) / (self._rows + PRIOR_ROWS)

    def raise_swaps_to(self, shares: Floats) -> None:
        self.shares[:_GAP] = np.maximum(self.shares, shares)[:_GAP]


def _ceilings(holders: Holders, ways: Floats) -> Floats:
    """Swaps reach every context, so the emptiest combination bounds their rate, however many odd rows others have."""
    ceilings = np.ones(len(ways))
    for table, place in holders:
        at_most = table.counts + 5 * np.sqrt(table.counts) + 8
        reach = ways[:, table.codes[place]] * ((table.totals[place] - table.counts) / at_most)
        ceilings = np.minimum(ceilings, 1 / reach.max(axis=1, initial=1))
    return ceilings
