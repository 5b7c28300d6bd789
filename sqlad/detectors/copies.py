"""A value that unrelated rows share, where nearly all others have their own: a filled-down id, a default place.

Values also meet by chance, or because some things are popular. If a share r of the n values comes twice, about
n r^(k - 1) then come k times, as in a geometric distribution. Copies show as one count far beyond that, or as more
values with many rows than with two. One of the c rows that share a value may own it, so the odds are c - 1.

Any other repeat of a number is too weak for a finding. It only tells which of two cells that disagree is the wrong one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Codes, Floats, Ints, equal_neighbours, to_bools
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.segments import number_segments, other_columns
from sqlad.columns.wording import quote
from sqlad.errors import require
from sqlad.findings.detector import (
    SAMPLE_ROWS,
    CellCheck,
    Detector,
    Finished,
    LearnedRule,
    Method,
    Part,
    Settings,
    Suspicions,
)
from sqlad.findings.finding import Explanation, Kind
from sqlad.stats.hashing import KeyTable, keys_of
from sqlad.text.patterns import LETTER, matches

_FEWEST_COPIES = 4
"""One of the copies may be the original, so fewer flag more right cells."""
_FEWEST_LONE, _LEAST_LONE = 100, 0.85
"""The values that come once, as a number and as a share of all. Lower takes more categories for identifiers."""
_FEWEST_VALUES, _FOR_EACH_DOUBLE = 2, 0.5
"""Values with many copies, in all and for each that comes twice. Lower takes more popular values for copied ones."""
_SPECIFIC = rf"[1-9](\D*\d){{3,}}\D*[1-9]|\d.*{LETTER}.*{LETTER}|{LETTER}.*\d.*\d"
"""Five significant digits, or a code or an address. Round numbers and plain names repeat for reasons of their own."""
_MOST_TWICE, _MOST_OF_ONE = 0.06, 0.2
"""r, and the share of the rows, up to which one number can stand out. Higher flags popular values and real defaults."""
_BY_CHANCE = 0.1
"""The values that may have so many copies by chance, and the rows that a value's last digit may cover."""
_NEIGHBOURS = 10
"""On each side, for the density around a value. Fewer are noisier."""
_DENSE = 0.5
"""The share of steps of 1 that makes a sequence, which chance does not repeat. Lower takes counts for sequences."""
_SIMPLE_RATIO, _RATIO_BY_CHANCE = 100, 0.1
"""Ratios up to this denominator repeat by themselves, and so many other numbers are as near one. Higher misses more."""
_SINGLE_NOISE = 5e-6
"""What a few steps in 32-bit floats leave of a round number."""
_ALIKE = 0.5
"""How far from chance to full agreement another column may go among copies. Higher flags repeated things."""
_COPIED_ERRORS, _MOST_HINT = 0.3, 10.0
"""The share of errors that are another row's value, and the most that a repeat multiplies its cell's blame by.
Higher lets a coincidence move the blame more often."""


@dataclass(frozen=True)
class SharedValues:
    column: int
    values: pa.StringArray
    counts: Ints
    are_copied: Bools
    """The others are mere repeats."""
    lone: int
    """The values that come once. All counts are the sample's."""

    def __post_init__(self) -> None:
        require(self.counts.shape == (len(self.values),) == (self._table.size,), "the shared values")
        require((self.counts > 1).all() and self.are_copied.shape == self.counts.shape, "the shared values")

    @property
    def uses(self) -> tuple[int, ...]:
        return (self.column,)

    @property
    def judges(self) -> tuple[int, ...]:
        return self.uses if self.are_copied.any() else ()

    @cached
    def _table(self) -> KeyTable:
        return KeyTable(keys_of(self.values))

    @cached
    def _hint(self) -> float:
        """How much likelier a wrong number is to repeat than a right one."""
        by_chance = (2 * np.count_nonzero(self.counts == 2) + 1) / (self.lone + 1)
        return float(np.clip(_COPIED_ERRORS / by_chance, 1, _MOST_HINT))

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        found, column = self._table.find(batch.keys(self.column)), batch.columns[self.column]
        rows = np.flatnonzero((found >= 0) & ~blamed[:, self.column])
        found = found[rows]

        def explained(at: int) -> Explanation:
            value = self.values[at].as_py()
            reason = (
                f"{column.name} is {quote(value, column)}, which {self.counts[at]:,} unrelated rows share, "
                f"while {self.lone:,} rows each have a value of their own; it looks copied or filled in"
            )
            return Explanation(Kind.PLACEHOLDER if column.is_quantity else Kind.CONFLICT, value, None, 0.0, reason)

        return Suspicions(
            rows,
            np.full(len(rows), self.column),
            np.where(self.are_copied[found], self.counts[found] - 1, self._hint),
            self.are_copied[found],
            lambda places: list(map(explained, found[places].tolist())),
            defers=True,
        )


@dataclass(frozen=True)
class Copies(Part):
    columns: tuple[SharedValues, ...]

    def cell_checks(self) -> Sequence[CellCheck]:
        return self.columns

    def describe(self, columns: Sequence[Column]) -> Iterator[LearnedRule]:
        for each in self.columns:
            name, tested = columns[each.column].name, each.lone + int(each.counts[each.are_copied].sum())
            if each.judges:
                yield LearnedRule("identifier", name, [], f"{name} has a value of its own", each.lone, tested, each)


def _shared_values(sample: Batch, column: int, is_whole: bool) -> SharedValues | None:
    codes, firsts = number_segments(sample, (column,))
    counts = np.bincount(codes)
    lone, shared = np.count_nonzero(counts == 1), np.flatnonzero(counts > 1)
    if lone < max(_FEWEST_LONE, _LEAST_LONE * len(counts)) or not len(shared):
        return None
    texts, is_number = sample.text(column).take(firsts[shared]), sample.columns[column].domain.is_number
    numbers = sample.numbers(column)[firsts] if is_number else np.full(len(firsts), np.nan)
    distinct, numbers, counts = np.unique(numbers[np.isfinite(numbers)]), numbers[shared], counts[shared]
    is_sequence = np.count_nonzero(np.diff(distinct) == 1) >= _DENSE * len(firsts)
    many, twice = (counts >= _FEWEST_COPIES) & to_bools(texts.is_valid()), np.count_nonzero(counts == 2)

    copied = many & (is_sequence | matches(texts, _SPECIFIC))
    copied &= copied.sum() >= max(_FEWEST_VALUES, _FOR_EACH_DOUBLE * twice)
    if len(distinct) and (rate := (twice + 0.5) / lone) <= _MOST_TWICE:
        # Round numbers that were deflated or logged hide their grid, but more of them come thrice than r implies.
        onward = max(rate, np.count_nonzero(counts == 3) / (twice + _FEWEST_COPIES))
        by_chance = lone * rate * onward ** (counts - 2)
        stands_out = many & (by_chance < _BY_CHANCE) & (counts <= _MOST_OF_ONE * len(sample))
        # The least and the greatest number may be a floor and a cap.
        for at in np.flatnonzero(stands_out & ~copied & (distinct[0] < numbers) & (numbers < distinct[-1])):
            copied[at] = is_sequence or _is_arbitrary(distinct, int(distinct.searchsorted(numbers[at])))
    copied &= counts[copied].sum() <= lone
    copied[copied] = [not _is_a_ratio(number) for number in numbers[copied].tolist()]
    if copied.any():
        copied[copied] = _are_unrelated(sample, column, codes, shared[copied])
    # A sample of a larger table shows few of its repeats.
    kept = copied | (is_whole & np.isfinite(numbers))
    return SharedValues(column, texts.filter(kept), counts[kept], copied[kept], int(lone)) if kept.any() else None


def _is_arbitrary(distinct: Floats, at: int) -> bool:
    """Whether it has more digits than it takes to tell it from its neighbours. Round values repeat by themselves."""
    value, near = float(distinct[at]), distinct[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
    return bool(value and not _is_a_ratio(value) and _last_digit(value) < _BY_CHANCE * np.median(np.diff(near)))


def _last_digit(value: float) -> float:
    as_entered = np.float32(value) if value % 1 and value == float(np.float32(value)) else value
    digits, power = np.format_float_scientific(as_entered, precision=11, trim="-").split("e")
    return 10.0 ** (int(power) - len(digits.partition(".")[2]))


def _is_a_ratio(value: float) -> bool:
    """Such as 8.3333, or 384.6154 for a year's pay by the week. Those up to the denominator q cover q² last digits."""
    if not value % 1 > 0:
        return False
    step = max(_last_digit(value), _SINGLE_NOISE * min(abs(value), 1))
    most = min(int((_RATIO_BY_CHANCE / step) ** 0.5), _SIMPLE_RATIO)
    return most > 1 and abs(Fraction(value).limit_denominator(most) - value) < step


def _are_unrelated(sample: Batch, column: int, codes: Codes, values: Ints) -> Bools:
    """Which of these codes have rows that agree in no other column. Rows about one thing share its values."""
    rows = np.flatnonzero(np.isin(codes, values))
    places = values.searchsorted(codes[rows])
    pairs, alike = equal_neighbours(places), np.zeros(len(values), np.bool_)
    owners = places[pairs[0]]
    for other in other_columns(sample, column):
        theirs = number_segments(sample, (other,))[0]
        first, second = theirs[rows[pairs]]
        chance = np.bincount(theirs)[first] / len(theirs)
        if chance.mean() > _ALIKE:  # It hardly tells rows apart.
            continue
        excess, room = (np.bincount(owners, agree - chance) for agree in (first == second, 1))
        if excess.sum() > _ALIKE * room.sum() + 1:
            return np.zeros(len(values), np.bool_)
        alike |= excess > (1 + _ALIKE) / 2 * room + 0.5
    return ~alike


def _plan(sample: Batch, settings: Settings) -> Finished | None:
    judged = (at for at, column in enumerate(sample.columns) if column.role not in (Role.TEXT, Role.IGNORED))
    judged = (at for at in judged if sample.columns[at].domain is not Domain.TIMESTAMP)  # Events come in bursts.
    found = tuple(filter(None, (_shared_values(sample, at, settings.table_rows <= SAMPLE_ROWS) for at in judged)))
    return Finished(Copies(found)) if found else None


DETECTOR = Detector("copies", Method.CHECKS, Copies, _plan)
