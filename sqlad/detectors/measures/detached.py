"""A few numbers that a wide gap cuts off from their column, such as a home of 11 square feet or the year 183600.

The fences of `odds.py` miss them where zero is near, where a column is long-tailed in its body and short at its end,
and where it counts up. In a tail that follows a power law, the logarithms x(1) > x(2) > ... have spacings

    i * (x(i) - x(i + 1))

that are exponential with one mean (Hill, 1975). So a gap of many times that mean is no part of the tail.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sqlad.arrays import Bools, Floats
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.columns.segments import form_a_class
from sqlad.columns.wording import spell_number
from sqlad.detectors.measures.columns import numeric_columns
from sqlad.detectors.rules.limits import LimitRule
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.errors import require
from sqlad.findings.finding import Explanation, Kind

_MOST_SHARE, _MOST_ROWS = 0.005, 3
"""The rows that a gap can cut off. More take small real groups for errors."""
_TAIL_ROWS, _FEWEST_VALUES = 40, 15
"""The rows behind a gap that give the mean spacing, and the values that a column needs. Fewer show a tail by chance."""
_SPACINGS, _LEAST_FACTOR = 8, 4
"""A gap in mean spacings, and as a factor. Lower flags the real ends of long tails."""
_FACTOR_BELOW, _UNSEEN_FACTOR = 10, 20
"""How far below a hard edge a finding lies, and that where the sample has none. Lower flags real, small values."""
_FEW_STEPS = 3
"""A least value within so many steps of zero is a real, tiny one, or the first of some numbering."""


@dataclass(frozen=True)
class Attached(LimitRule):
    """`column` is zero, negative, or not beyond `limit` as seen from `edge`, which is its last ordinary value."""

    edge: float
    limit: float

    most_exceptions = 2 * _MOST_SHARE
    most_odds = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 < min(self.edge, self.limit) < max(self.edge, self.limit) < np.inf, "a column's edge")

    @property
    def limits(self) -> tuple[float, float]:
        return (self.limit, np.inf) if self.limit < self.edge else (0, self.limit)

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        positive = batch.numbers(self.column) > 0
        return positive, positive & super().test(batch)[1]

    def claim(self, column: Column) -> str:
        return f"is not far {'below' if self.limit < self.edge else 'above'} {spell_number(self.edge, column.domain)}"

    def explain(self, column: Column, number: float, text: str) -> Explanation:
        edge = spell_number(self.edge, column.domain)
        if number < self.edge:
            far = f"{self.edge / number:,.0f} times smaller than the {edge} that nearly all rows reach"
        else:
            far = f"{number / self.edge:,.0f} times larger than the {edge} that hardly any row exceeds"
        return Explanation(Kind.OUTLIER, text, None, 0.0, f"{column.name} is {text}, {far}")


def _cut_off(logs: Floats) -> tuple[int, float]:
    """How many of these descending logarithms lie beyond the last telling gap, and how wide one must be there."""
    most = min(max(_MOST_ROWS, int(_MOST_SHARE * len(logs))), len(logs) // _TAIL_ROWS)
    behind = np.lib.stride_tricks.sliding_window_view(logs[: most + _TAIL_ROWS + 1], _TAIL_ROWS + 1)
    needed = np.maximum(_SPACINGS * (behind[:, :-1].mean(axis=1) - behind[:, -1]), np.log(_LEAST_FACTOR))
    count = int(np.flatnonzero(np.append(True, -np.diff(behind[:, 0]) > needed[1:]))[-1])
    return count, float(needed[count])


def propose_edges(sample: Batch) -> Iterator[Attached]:
    for position, ordered in numeric_columns(sample):
        positive, steps = ordered[ordered > 0], np.diff(ordered)
        steps = steps[steps > 0]
        if not sample.columns[position].is_quantity or len(positive) < 2 * _TAIL_ROWS or len(steps) < _FEWEST_VALUES:
            continue
        rules = []
        count, gap = _cut_off(np.log(positive[::-1]))
        # With no row beyond it, the top may be that of a counter, which goes on.
        if count:
            rules.append(Attached(position, float(positive[-1 - count]), float(positive[-1 - count] * np.exp(gap))))
        count, gap = _cut_off(-np.log(positive))
        edge, factor = float(positive[count]), float(np.exp(min(gap, 100)))
        runs_to_zero = np.mean(ordered <= 0) > _MOST_SHARE or edge <= _FEW_STEPS * steps.min()
        if not runs_to_zero and (count or factor < _UNSEEN_FACTOR < edge / steps.min()):
            rules.append(Attached(position, edge, edge / (max(factor, _FACTOR_BELOW) if count else _UNSEEN_FACTOR)))
        for rule in rules:
            tested, broken = rule.test(sample)
            # One value in many rows is a placeholder, or else the real one of some thing.
            copies = np.unique(sample.numbers(position)[broken], return_counts=True)[1].max(initial=0)
            if copies <= _MOST_ROWS and not form_a_class(sample, broken, tested, rule.uses):
                yield rule


DETECTOR = rule_detector("detached", RuleSet[Attached], propose_edges)
