"""The statistics of each period. All are sums of whole numbers or extremes, so they merge exactly and in any order.

A measure's size is the mean of log2 |x|, read from the float's bits (Mitchell, 1962). Distinct rows are estimated by
HyperLogLog (Flajolet et al., 2007). P is the periods, and S the segments that have gaps and measures of their own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Codes, Floats, Ints, Keys, kernel, to_bools
from sqlad.columns.batch import Batch
from sqlad.columns.column import Role
from sqlad.detectors.incidents.axis import HOUR
from sqlad.detectors.incidents.layout import Layout, cell_keys
from sqlad.detectors.incidents.lifetimes import Lifetimes, LifetimeTally
from sqlad.errors import require
from sqlad.stats.hashing import KeyTable, combine, keys_of
from sqlad.text.gaps import NULL_WORDS

LOG_UNIT = np.log(2) / 2**20
"""What one step of a summed logarithm stands for."""
_ONE = 1023 << 20
"""The upper bits of the float 1."""
_MOST_PERIODS = 4_096
"""Only the latest are kept. More search further back, with more memory."""
_REGISTERS = 512
"""The count of distinct rows errs by 1 / sqrt of this. Each takes a byte for every period."""
_NULL_WORDS = sorted({form for word in NULL_WORDS for form in (word, word.upper(), word.title())})
_FOLDS: dict[str, tuple[np.ufunc, float, type]] = {
    "rows": (np.add, 0, np.float64),
    "gaps": (np.add, 0, np.float64),
    "sizes": (np.add, 0, np.float64),
    "bounds": (np.minimum, np.inf, np.float64),
    "hours": (np.add, 0, np.float64),
    "opens": (np.minimum, np.inf, np.float64),
    "parity": (np.bitwise_xor, 0, np.uint64),
    "registers": (np.maximum, 0, np.uint8),
}
"""How two counts merge, what they start from, and their type."""


@dataclass(frozen=True)
class Periods:
    numbers: Ints
    """Ascending."""
    rows: Floats
    """(P, all segments)"""
    gaps: Floats
    """(P, S, watched columns)"""
    sizes: Floats
    """(P, S, measures, 2): the numbers other than zero, and the sum of their logarithms."""
    bounds: Floats
    """(P, S, measures, 2): the least number, and minus the greatest."""
    hours: Floats
    """(P, 24)"""
    opens: Floats
    """The time of the first row."""
    distinct: Floats
    are_paired: Bools
    """Whether every row came an even number of times."""

    def check(self, layout: Layout) -> None:
        shapes = _shapes(layout)
        for name, array in vars(self).items():
            require(array.shape == (len(self.numbers), *shapes.get(name, ())), f"the {name} of a timeline")
        require((np.diff(self.numbers) > 0).all() and (self.rows[:, 0] > 0).all(), "the periods of a timeline")

    def take(self, places: Any) -> "Periods":
        return Periods(*(array[places] for array in vars(self).values()))

    def joined(self, later: "Periods") -> "Periods":
        return Periods(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))

    def at(self, numbers: Ints) -> "Periods":
        """These periods, of which any that it lacks is empty."""
        filled: dict[str, Any] = {}
        there, here = np.isin(numbers, self.numbers), np.isin(self.numbers, numbers)
        for name, array in vars(self).items():
            filled[name] = np.full((len(numbers), *array.shape[1:]), _FOLDS.get(name, (0, 0))[1], array.dtype)
            filled[name][there] = array[here]
        return replace(Periods(**filled), numbers=numbers)


@dataclass(frozen=True)
class Counts:
    """All that was counted in one table."""

    periods: Periods
    lifetimes: tuple[Lifetimes, ...]
    null_words: tuple[tuple[int, str], ...]
    """The words that were counted as gaps, with their columns."""
    absent: tuple[int, ...]
    """The columns that the rows lacked."""


def _shapes(layout: Layout) -> dict[str, tuple[int, ...]]:
    measured = layout.segments, len(layout.measures), 2
    return {
        "rows": (1 + len(layout.values),),
        "gaps": (layout.segments, len(layout.watched)),
        "sizes": measured,
        "bounds": measured,
        "hours": (24,),
        "registers": (_REGISTERS,),
    }


@kernel
def _count(slots: Codes, codes: Codes, numbers: Floats, bits: Ints, rows: Floats, sizes: Floats, low: Floats) -> None:
    """`codes` (columns, rows) are segments or -1. `numbers` and their `bits` have the shape (measures, rows)."""
    for row in range(len(slots)):
        slot = slots[row]
        for column in range(len(codes)):
            segment = codes[column, row]
            if segment >= 0:
                rows[slot, segment] += 1
            for measure in range(len(numbers) if 0 <= segment < sizes.shape[1] else 0):
                number = numbers[measure, row]
                if abs(number) < np.inf:
                    low[slot, segment, measure, 0] = min(low[slot, segment, measure, 0], number)
                    low[slot, segment, measure, 1] = min(low[slot, segment, measure, 1], -number)
                    if number != 0:
                        sizes[slot, segment, measure, 0] += 1
                        sizes[slot, segment, measure, 1] += ((bits[measure, row] >> 32) & 0x7FFFFFFF) - _ONE


class PeriodTally:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._slots = layout, KeyTable()
        self._arrays = self._empty(0)
        self._lifetimes = [LifetimeTally(each) for each in (*((at,) for at in layout.categories), *layout.prices)]
        self._null_words = KeyTable(keys_of(pa.array(_NULL_WORDS)))
        self._words_seen: set[tuple[int, str]] = set()
        self._absent: set[int] = set()

    def add(self, batch: Batch) -> None:
        layout, axis = self._layout, self._layout.axis
        self._absent.update(at for at in (axis.column, *layout.watched) if not batch.has(at))
        if not batch.has(axis.column):
            return
        seconds, dated = axis.seconds(batch)
        if not dated.all():
            batch, seconds = batch.take(np.flatnonzero(dated)), seconds[dated]
        slots, arrays = self._place(axis.period.number(seconds)), self._arrays
        codes = np.zeros((1 + len(layout.categories), len(batch)), np.int32)
        for own, (column, (table, segments)) in zip(codes[1:], layout.categories.items(), strict=True):
            own[:] = segments[table.find(batch.keys(column))] if batch.has(column) else -1
        numbers = np.empty((len(layout.measures), len(batch)))
        for own, column in zip(numbers, layout.measures, strict=True):
            own[:] = batch.raw_numbers(column) if batch.has(column) else np.nan
        _count(slots, codes, numbers, numbers.view(np.int64), arrays["rows"], arrays["sizes"], arrays["bounds"])
        self._add_gaps(batch, slots, codes)
        self._add_copies(batch, slots)
        np.minimum.at(arrays["opens"], slots, seconds)
        if axis.has_hours:
            np.add.at(arrays["hours"].ravel(), 24 * slots + np.floor(seconds / HOUR).astype(np.int64) % 24, 1.0)
        for lifetimes in self._lifetimes:
            lifetimes.add(batch, seconds)

    def merge(self, other: Self) -> None:
        slots = self._place(other._numbers)
        for name, (fold, _, _) in _FOLDS.items():
            self._arrays[name][slots] = fold(self._arrays[name][slots], other._arrays[name][: len(slots)])
        for lifetimes, more in zip(self._lifetimes, other._lifetimes, strict=True):
            lifetimes.merge(more)
        self._words_seen |= other._words_seen
        self._absent |= other._absent

    def finish(self) -> Counts:
        latest = np.argsort(self._numbers)[-_MOST_PERIODS:]
        arrays = {name: array[latest] for name, array in self._arrays.items()}
        distinct, are_paired = _distinct(arrays.pop("registers")), arrays.pop("parity") == 0
        periods = Periods(self._numbers[latest], **arrays, distinct=distinct, are_paired=are_paired)
        lifetimes = tuple(filter(None, (each.finish() for each in self._lifetimes)))
        return Counts(periods, lifetimes, tuple(sorted(self._words_seen)), tuple(sorted(self._absent)))

    @property
    def _numbers(self) -> Ints:
        return self._slots.held[: self._slots.size].view(np.int64)

    def _empty(self, size: int) -> dict[str, np.ndarray]:
        shapes = _shapes(self._layout)
        return {name: np.full((size, *shapes.get(name, ())), start, kind) for name, (_, start, kind) in _FOLDS.items()}

    def _place(self, numbers: Ints) -> Codes:
        """The slot of each period. Those that are dropped for room could not have been among the latest."""
        kept: Sequence[int] | Ints = np.arange(self._slots.size)
        if is_full := self._slots.size > 1.25 * _MOST_PERIODS:
            kept = np.argsort(self._numbers)[-_MOST_PERIODS:]
            self._slots = KeyTable(self._numbers[kept].view(np.uint64))
        slots, _ = self._slots.add(numbers.view(np.uint64))
        if is_full or self._slots.size > len(self._arrays["rows"]):
            before, self._arrays = self._arrays, self._empty(self._slots.size * 5 // 4)
            for name, array in before.items():
                self._arrays[name][: len(kept)] = array[kept]
        return slots

    def _add_gaps(self, batch: Batch, slots: Codes, codes: Codes) -> None:
        gaps = self._arrays["gaps"]
        _, segments, width = gaps.shape
        for at, column in enumerate(self._layout.watched):
            if batch.has(column) and len(rows := self._gaps(batch, column)):
                own = codes[:, rows]
                cells = (slots[rows].astype(np.int64) * segments + own) * width + at
                np.add.at(gaps.ravel(), cells[(own >= 0) & (own < segments)], 1.0)

    def _gaps(self, batch: Batch, column: int) -> Ints:
        array, described = batch.array(column), batch.columns[column]
        are_gaps = to_bools(array.is_null()) if array.null_count else np.zeros(len(array), np.bool_)
        if isinstance(array, pa.StringArray) and described.role not in (Role.KEY, Role.TEXT):
            words = self._null_words.find(batch.keys(column))
            self._words_seen.update((column, _NULL_WORDS[word]) for word in np.unique(words[words >= 0]))
            are_gaps = are_gaps | (words >= 0)
        return np.flatnonzero(are_gaps)

    def _add_copies(self, batch: Batch, slots: Codes) -> None:
        keys: Keys = combine((cell_keys(batch, at) for at in self._layout.compared if batch.has(at)), len(batch))
        np.bitwise_xor.at(self._arrays["parity"], slots, keys)
        ranks = np.bitwise_count(keys ^ (keys - np.uint64(1)))
        registers = _REGISTERS * slots + (keys >> np.uint64(40)).astype(np.int64) % _REGISTERS
        np.maximum.at(self._arrays["registers"].ravel(), registers, ranks)


def _distinct(registers: np.ndarray) -> Floats:
    """With linear counting for as long as many registers are empty."""
    estimates = 0.72 * _REGISTERS**2 / (0.5**registers).sum(axis=1)
    empty = (registers == 0).sum(axis=1)
    few = _REGISTERS * np.log(_REGISTERS / np.maximum(empty, 1))
    return np.where((estimates <= 2.5 * _REGISTERS) & (empty > 0), few, estimates)
