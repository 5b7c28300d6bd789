"""A bounded sample of every segment, drawn from all rows, whatever their order and however they are batched.

Each segment keeps its distinct rows of least hash, with their copies counted. That alone could miss a row that makes up
most of its segment, such as all zeros, so the rows that are commonest in the plan's sample are kept too.
This is a bottom-k sketch (Cohen and Kaplan, 2007) of each segment.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sqlad.arrays import Codes, Floats, Ints, Keys
from sqlad.columns.batch import Batch
from sqlad.columns.segments import Segments, segment_keys, segment_text
from sqlad.stats.blocks import Blocks, by_group
from sqlad.stats.hashing import KeyTable, combine, group
from sqlad.stats.scale import Scaling, finite, robust_scaling
from sqlad.threads import with_checkpoints

MOST_SEGMENTS = 200_000
"""Bounds the memory of a tally, and the size of a model."""
_COMMON_ROWS = 16
"""The most that a segment keeps of those. More keep the shares of more repeated rows, in more memory."""
_SPARE_ROWS = 32_768
"""Rows may pile up to twice what is kept, and this many more, before they are thinned."""
_TIE_BITS = np.uint64(0xFFFFFF)
_UNCOMMON = np.uint64(1 << 63)
_LAST = np.iinfo(np.uint64).max


class _Rows(NamedTuple):
    segments: Codes
    keys: Keys
    ranks: Keys
    """Rows of low rank are kept."""
    copies: Ints
    numbers: Floats
    """Shape (rows, columns)."""

    def take(self, rows: Ints) -> "_Rows":
        return _Rows._make(field.take(rows, axis=0) for field in self)


@dataclass(frozen=True)
class Sampler:
    columns: tuple[int, ...]
    read: Callable[[Batch, int], Floats]
    """`Batch.numbers` or `Batch.raw_numbers`."""
    by: tuple[int, ...]
    rows_each: int
    seed: int
    scaling: Scaling | None = None
    """Ranks come from scaled values, so that a change of unit picks the same rows."""
    common: KeyTable = field(default_factory=KeyTable)

    def fitted(self, sample: Batch) -> "Sampler":
        numbers, segments = self.numbers(sample), segment_keys(sample, self.by)
        scaling = robust_scaling(numbers, Blocks.of_sizes([len(sample)]))
        scaled = replace(self, scaling=replace(scaling, compressed=False))
        keys, ranks = scaled.identify(segments, numbers)
        kinds, firsts = group(keys)
        copies, codes = np.bincount(kinds), group(segments[firsts])[0]
        order = firsts[by_group(codes, by_group(copies.max() - copies, np.argsort(ranks[firsts])))]
        places = Blocks.of_sizes(np.bincount(codes)).places
        return replace(scaled, common=KeyTable(keys[order[places < self.common_rows]]))

    @property
    def common_rows(self) -> int:
        """How many a segment keeps besides its `rows_each`."""
        return min(self.rows_each // 4, _COMMON_ROWS)

    def numbers(self, batch: Batch) -> Floats:
        """Shape (columns, rows)."""
        return finite(np.stack([self.read(batch, column) for column in self.columns]))

    def identify(self, segments: Keys, numbers: Floats) -> tuple[Keys, Keys]:
        """Each row's key and rank."""
        assert self.scaling
        rows = len(segments)
        keys = combine([segments, *(numbers + 0).view(np.uint64)], rows)
        points = np.fmin(self.scaling.apply(numbers, np.zeros(rows, np.int64)), np.inf) + 0  # one NaN and one zero
        ranks = combine([np.full(rows, self.seed, np.uint64), *points.view(np.int32), segments], rows)
        ranks ^= keys & _TIE_BITS  # for rows too close for their scaled values to differ
        return keys, np.where(self.common.find(keys) >= 0, ranks & ~_UNCOMMON, ranks | _UNCOMMON)


class SegmentSample:
    """The tally of a `Sampler`."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler
        self._table = KeyTable()
        self._values: list[list[pa.StringArray]] = [[] for _ in sampler.by]
        self._totals: Ints = np.empty(0, np.int64)
        self._last_ranks: Keys = np.empty(0, np.uint64)
        self._parts: list[_Rows] = []
        self._room = _SPARE_ROWS

    @property
    def overflowed(self) -> bool:
        """There are too many segments, so it has stopped counting and has nothing to draw."""
        return self._table.size > MOST_SEGMENTS

    def add(self, batch: Batch) -> None:
        """Rows without any number are not counted."""
        if self.overflowed:
            return
        numbers, keys = self.sampler.numbers(batch), segment_keys(batch, self.sampler.by)
        segments = self._number(keys, [segment_text(batch, column) for column in self.sampler.by])
        counted = ~np.isnan(numbers).all(axis=0)
        np.add.at(self._totals, segments[counted], 1)
        rows = _Rows(segments, *self.sampler.identify(keys, numbers), np.ones(len(batch), np.int64), numbers.T)
        self._keep(rows.take(np.flatnonzero(counted & (rows.ranks <= self._last_ranks[segments]))))

    def merge(self, other: Self) -> None:
        if self.overflowed or not other._table.size:
            return
        numbers = self._number(other._table.held[: other._table.size], [*map(pa.concat_arrays, other._values)])
        self._totals[numbers] += other._totals
        for rows in other._parts:
            self._keep(rows._replace(segments=numbers[rows.segments]))

    def draw(self, fewest: int) -> tuple[Segments, Floats, Blocks] | None:
        """The segments of at least `fewest` rows, and a sample of each in random order; None if there are none."""
        chosen = np.flatnonzero(self._totals >= fewest)
        if self.overflowed or not len(chosen):
            return None
        chosen = chosen[np.argsort(self._table.held[chosen])]
        totals, rows = self._totals[chosen], self._compact()
        places = np.full(len(self._totals), -1, np.int32)
        places[chosen] = np.arange(len(chosen))
        rows = rows._replace(segments=places[rows.segments])
        rows = rows.take(np.argsort(rows.segments, kind="stable")[np.count_nonzero(rows.segments < 0) :])

        # Common rows stand for themselves and the others for the rest of their segment. Draw at even steps of that.
        common = rows.ranks < _UNCOMMON
        sure, other = (np.bincount(rows.segments, rows.copies * which, len(chosen)) for which in (common, ~common))
        weights = rows.copies * np.where(common, 1, ((totals - sure) / np.maximum(other, 1))[rows.segments])
        blocks = Blocks.of_sizes(np.minimum(totals, self.sampler.rows_each))
        steps = (np.cumsum(totals) - totals)[blocks.ids] + (blocks.places + 0.5) * (totals / blocks.sizes)[blocks.ids]
        drawn = np.searchsorted(np.cumsum(weights), steps)
        drawn = drawn[np.argsort(blocks.ids + np.random.default_rng(self.sampler.seed).random(len(drawn)))]
        values = tuple(pa.concat_arrays(texts).take(chosen) for texts in self._values)
        return Segments(self.sampler.by, values), np.ascontiguousarray(rows.numbers[drawn].T), blocks

    def _number(self, keys: Keys, texts: Sequence[pa.StringArray]) -> Codes:
        segments, new = self._table.add(keys)
        if len(new):
            for held, text in zip(self._values, texts, strict=True):
                held.append(text.take(new))
            self._totals = np.append(self._totals, np.zeros(len(new), np.int64))
            self._last_ranks = np.append(self._last_ranks, np.full(len(new), _LAST, np.uint64))
        return segments

    def _keep(self, rows: _Rows) -> None:
        self._parts.append(rows)
        self._room -= len(rows.keys)
        if self._room < 0:
            self._room = len(self._compact().keys) + _SPARE_ROWS

    def _compact(self) -> _Rows:
        """A row that is dropped here can never get back in, so the copies of those that stay are counted exactly."""
        rows = _Rows(*map(np.concatenate, zip(*self._parts, strict=True)))
        kinds, firsts = group(rows.keys)
        rows.copies[firsts] = np.bincount(kinds, rows.copies)
        segments = rows.segments[firsts]
        order = firsts[by_group(segments, np.argsort(rows.ranks[firsts]))]
        places = Blocks.of_sizes(np.bincount(segments)).places
        most = self.sampler.rows_each + self.sampler.common_rows
        last = order[places == most - 1]
        self._last_ranks[rows.segments[last]] = rows.ranks[last]
        self._parts = [rows.take(order[places < most])]
        return self._parts[0]


class SegmentSamples:
    """The tally of several samplers, or of none."""

    def __init__(self, samplers: Iterable[Sampler]) -> None:
        self.each = [SegmentSample(sampler) for sampler in samplers]

    def add(self, batch: Batch) -> None:
        for sample in self.each:
            sample.add(batch)

    def merge(self, other: Self) -> None:
        for sample, more in with_checkpoints(zip(self.each, other.each, strict=True)):
            sample.merge(more)
