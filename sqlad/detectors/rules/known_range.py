"""A number outside the range that its column's name implies: a latitude of 95, a month of 13, an age of -1."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Floats
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain
from sqlad.detectors.rules.limits import LimitRule
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.errors import require
from sqlad.findings.finding import Explanation, Kind
from sqlad.text.domains import words_of

_RUNNING_ON = 0.005
"""The share of rows past a limit that shows a convention. Lower takes errors for one."""
_MOST_OFF_THE_GLOBE = 0.2
"""More, and the column is in other units."""
_BANDS, _FADING = 10, 3
"""A range is cut into so many, and a tail loses this factor from one to the next. Higher flags a tail's end."""
_FEWEST_ROWS, _LEAST_DROP = 100, 10
"""The rows that show a range, and how many lie just inside a limit for each beyond it. Fewer flag a tail's end."""


class _Range(NamedTuple):
    names: str
    """A pattern for `words_of` a column's name."""
    low: float
    high: float
    reached: float = 0.5
    """The part of the range that a column must fill. A count of days that stops short of 31 may yet pass it."""


_COORDINATES = {
    "a latitude": _Range(r"latitude$|\blat$", -90, 90),
    "a longitude": _Range(r"longitude$|\b(lon|lng|long)$", -180, 180),
}
_OTHERS = {
    "a month": _Range(r"\bmonth$", 1, 12, 1),
    "a day of the month": _Range(r"\bday( of month)?$", 1, 31, 0.95),
    "an hour of the day": _Range(r"\bhour$|\bhours? (per |a )?day$", 0, 24, 0.95),
    "a percentage": _Range(r"\b(pct|percent|percentage)\b", 0, 100),
    "a probability": _Range(r"\b(prob|probability|proportion|share|fraction)\b", 0, 1),
    "an age": _Range(r"^age( years?)?$", 0, 125),
}


@dataclass(frozen=True)
class KnownRange(LimitRule):
    quantity: str
    low: float
    high: float

    most_odds = 200
    """Enough to explain a cell before a check that says only that it is far out."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.quantity in _COORDINATES | _OTHERS and self.low < self.high, "a known range")

    @property
    def most_exceptions(self) -> float:
        return _MOST_OFF_THE_GLOBE if self.quantity in _COORDINATES else _RUNNING_ON

    @property
    def limits(self) -> tuple[float, float]:
        return self.low, self.high

    def odds(self, most: float) -> float:
        return most if self.quantity in _COORDINATES else super().odds(most)

    def claim(self, column: Column) -> str:
        return f"is from {self.low:g} to {self.high:g}"

    def explain(self, column: Column, number: float, text: str) -> Explanation:
        reason = f"{column.name} is {text}, but {self.quantity} {self.claim(column)}, as in {self.record()}"
        return Explanation(Kind.OUTLIER, text, None, 0.0, reason)


def _named(sample: Batch, ranges: dict[str, _Range]) -> list[tuple[int, str]]:
    names = {at: words_of(column.name) for at, column in enumerate(sample.columns) if column.domain.is_number}
    return [(at, quantity) for at in names for quantity, each in ranges.items() if re.search(each.names, names[at])]


def _coordinates(sample: Batch) -> Iterator[KnownRange]:
    """Short names such as `lat` and `long` mean other things too, unless the table has both."""
    named = [
        (at, quantity) for at, quantity in _named(sample, _COORDINATES) if sample.columns[at].domain is Domain.REAL
    ]
    for position, quantity in named:
        if len({quantity for _, quantity in named}) > 1 or "itude" in sample.columns[position].name.lower():
            sizes, high = np.abs(sample.numbers(position)), _COORDINATES[quantity].high
            # Longitudes may also run from 0 to 360, or a little past 180 so that Alaska stays in one piece.
            if high == 180 and np.sum((sizes > 180) & (sizes <= 360)) > 1 + _RUNNING_ON * len(sizes):
                high = 360
            yield KnownRange(position, quantity, -high, high)


def _ends_there(numbers: Floats, low: float, high: float, reached: float) -> bool:
    """Whether the column fills the range and stops at its ends. A rate of growth, or a month of a study, goes on."""
    step = (high - low) / _BANDS
    if len(numbers) < _FEWEST_ROWS or np.quantile(numbers, 1 - _RUNNING_ON) < low + reached * (high - low):
        return False
    for past in low - numbers, numbers - high:
        before, inside, beyond = np.histogram(-past, np.arange(-1, 3) * step)[0][::-1]
        is_fading = _FADING * inside < before
        if beyond and inside and (is_fading or _LEAST_DROP * (beyond - 1) > inside):
            return False
    return True


def propose_ranges(sample: Batch) -> Iterator[KnownRange]:
    yield from _coordinates(sample)
    for position, quantity in _named(sample, _OTHERS):
        numbers, (_, low, high, reached) = sample.numbers(position), _OTHERS[quantity]
        if _ends_there(numbers[np.isfinite(numbers)], low, high, reached):
            yield KnownRange(position, quantity, low, high)


DETECTOR = rule_detector("known_range", RuleSet[KnownRange], propose_ranges)
