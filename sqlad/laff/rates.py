"""How often each variable's cells go wrong, and in which way, as the table itself shows it."""

import numpy as np

from sqlad.arrays import Floats, Ints
from sqlad.laff.tune import T
from sqlad.laff.variables import Variable

_START = T("start", 0.003)
_PRIOR_ERRORS = T("floor", 0.15)
"""Of each way, in a table that shows none. It does not grow with the table, so the bar for a finding does."""
_PRIOR_ROWS = 200
_RARE_GAPS = 0.002


class ErrorRates:
    """Four ways: any other value, a value as often as it occurs, a gap, and a value that no other row holds."""

    def __init__(self, variable: Variable, counts: Ints, rows: int) -> None:
        self._rows = rows
        counts = np.append(counts, 0)
        gaps, lone = np.append(variable.gaps, False), counts <= 1
        ordinary = ~gaps & ~lone
        self._ways = np.stack([ordinary / max(variable.size - 1, 1), ordinary * counts / rows, gaps, lone & ~gaps])
        self._shares = np.array([_START, _START, _START, _START / 10])
        # Gaps are a fault in a column that nearly never has one, even if nothing says what is missing.
        gap_share = counts[gaps].sum() / rows
        self._rare_gaps = 0 if variable.is_binned else 4 * gap_share / (1 + (gap_share / _RARE_GAPS) ** 3)

    @property
    def by_value(self) -> Floats:
        """For each code, and last for a new value, the chance that another value is turned into it."""
        return np.maximum(self._shares, [0, 0, self._rare_gaps, 0]) @ self._ways + 1e-30

    def update(self, values: Ints, errors: Floats, rows_seen: int, errors_in_tables: float) -> None:
        """`errors` is how many cells with each of `values` are thought wrong, among `rows_seen` rows."""
        parts = self._shares[:, None] * self._ways[:, values] + 1e-300
        found = parts / parts.sum(axis=0) @ errors * (self._rows / rows_seen)
        # A few errors in a large table are in its counts but not in its sample.
        missed = min(errors_in_tables, 3 * (self._rows / rows_seen - 1)) - found.sum()
        found[:2] += max(missed, 0) / 2
        self._shares = (found * T("boost", 1.0) + _PRIOR_ERRORS) / (self._rows + _PRIOR_ROWS)
