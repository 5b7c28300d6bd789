"""The few rows of the sample on which identities are searched for."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from sqlad.arrays import Bools, Floats, Ints
from sqlad.columns.batch import Batch
from sqlad.detectors.rules.arithmetic.formula import Numbers
from sqlad.detectors.rules.arithmetic.identity import Operand
from sqlad.detectors.rules.spread import spread_of

_PROBED_ROWS = 2_000
"""More show rarer terms, and cost time."""
_MOST_DECIMALS = 6
"""A column with more counts as not rounded."""
_LARGEST_COUNT = 50
"""Whole numbers of a smaller range are exact. Higher misses identities whose result is rounded to units."""
_MANY_VALUES = 100
"""Only a target with so many values may have errors in bulk. With fewer, formulas fit most rows by chance."""
_DOMINANT = 0.3
"""A value in this share of rows, such as 0, fits any formula. Lower sets more rows aside."""
_ON_THE_GRID = 0.97
"""The share of values that a step must divide. Lower puts up with more errors, and overlooks rare decimals."""


class Probe:
    def __init__(self, sample: Batch, columns: Iterable[int], first_rows: Ints | None = None) -> None:
        rows = sample.random_rows(_PROBED_ROWS)
        if first_rows is not None:
            rows = np.append(first_rows, rows[~np.isin(rows, first_rows)])
        self.sample = sample
        self.numbers: Numbers = {column: sample.numbers(column)[rows] for column in columns}

    def rows_for(self, target: int, partners: Sequence[int]) -> Ints:
        """Rows with a number in the target, the fullest first. A value that most rows hold, such as 0, comes last."""
        gaps = sum(~np.isfinite(self.numbers[partner]) for partner in partners) + 0.5 * self.is_commonest(target)
        rows = np.argsort(gaps, kind="stable")
        return rows[np.isfinite(self.numbers[target][rows])]

    def is_commonest(self, column: int) -> Bools:
        distinct, counts = np.unique(numbers := self.numbers[column], return_counts=True, equal_nan=False)
        return numbers == (distinct[counts.argmax()] if counts.max() > _DOMINANT * counts.sum() else np.nan)

    def is_varied(self, column: int) -> bool:
        """Then a formula seldom hits it by chance."""
        return len(np.unique(self.numbers[column])) >= min(_MANY_VALUES, len(self.numbers[column]) / 2)

    def is_indicator(self, column: int) -> bool:
        """A column of 0 and 1, with which a product can fit almost any class of rows."""
        return self.sample.view(
            ("indicator", column), lambda: bool(np.isin(np.nan_to_num(self.numbers[column]), (0, 1)).all())
        )

    def size(self, column: int) -> float:
        return spread_of(self.sample, column).width()

    def typical_row(self, columns: Collection[int]) -> Numbers:
        """A real row, so that the identities hold in it, with as few gaps and zeros as can be."""
        row = int(np.argmin(sum(~(np.abs(self.numbers[column]) > 0) for column in columns)))
        return {column: np.nan_to_num(self.numbers[column][row], nan=self.size(column)) for column in columns}

    def step(self, column: int) -> float:
        return self.sample.view(("step", column), lambda: _step_of(self.numbers[column]))

    def operand(self, column: int) -> Operand:
        step = self.step(column)
        # Small whole numbers are counts. Were they allowed to be rounded, any rough trend would pass for an identity.
        is_count = step == 1 and self.size(column) < _LARGEST_COUNT
        return Operand(column, step, 0.0 if is_count else step / 2, spread_of(self.sample, column))


def _step_of(numbers: Floats) -> float:
    numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = numbers * 10**decimals
        if (np.abs(scaled - np.round(scaled)) <= 1e-13 * np.abs(scaled)).sum() >= _ON_THE_GRID * len(numbers):
            return 1 / 10**decimals
    return 0.0
