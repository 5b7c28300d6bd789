"""What to count in each period, decided from the sample and held to a fixed budget."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlad.arrays import Codes, Floats, Ints, Keys, equal_neighbours, to_bools, within
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.detectors.incidents.axis import Axis, holds_dates
from sqlad.errors import require
from sqlad.stats.hashing import KeyTable, combine, group, keys_of

_MOST_COLUMNS, _MOST_MEASURES, _MOST_CATEGORIES, _MOST_PRICES = 200, 48, 24, 4
"""Of each sort. More watch all of a very wide table, at a cost for every row."""
_MOST_VALUES, _LEAST_SHARE = 64, 0.003
"""Of a category's values that are followed. Rarer ones come and go by chance."""
_MOST_CELLS, _MOST_UPDATES = 2_000, 48
"""Numbers kept for a period's segments, and measures times segment columns. More cost memory, and time for each row."""
_LEAST_COVERED = 0.7
"""The share of rows that a segment column's followed values must hold. Lower splits measures by ids."""
_FEWEST_AMOUNTS = 5
"""A numeric category with fewer common values is only a code. Fewer report a changed code as another unit."""
_LATEST_SHARE = 0.1
"""A value that is common in this last part of the rows is followed too. Less follows what a single day brought."""
_PROBED_ROWS = 4_000
"""More find the prices of a larger catalogue, and plan more slowly."""
_LEAST_DISTINCT, _MOST_COMPARED = 0.9, 8
"""Rows are compared without their keys if so many differ in so many other columns. More columns cost time."""
_LEAST_FIXED, _MOST_ALIKE = 0.9, 0.7
"""How often a price equals the last of its item, and that of the row before. Between them lies chance."""
_LEAST_TIED = 0.5
"""How far a column must differ where a later date is still missing, to be taken as filled in later too."""


@dataclass(frozen=True)
class Layout:
    """Columns are given by position. Segment 0 is the whole table, and segment i + 1 the rows with `values[i]`."""

    axis: Axis
    watched: tuple[int, ...]
    """Their gaps are counted."""
    measures: tuple[int, ...]
    owners: tuple[int, ...]
    """The column of each of `values`."""
    values: pa.StringArray
    segments: int
    """The first so many segments have their own gaps and measures. The others only have their rows counted."""
    compared: tuple[int, ...]
    """Rows that agree in these are copies."""
    prices: tuple[tuple[int, int], ...]
    """An item, and a number that is fixed for it."""
    pending: tuple[tuple[int, int], ...]
    """A column that is filled in later, as a delivery's date is, and within how many periods."""

    def __post_init__(self) -> None:
        require(len(self.owners) == len(self.values) >= self.segments - 1 >= 0, "the segments of a timeline")
        require(not self.values.null_count, "the values of a timeline")

    def check(self, width: int) -> None:
        paired = [column for pair in self.prices for column in pair] + [column for column, _ in self.pending]
        used = [self.axis.column, *self.watched, *self.measures, *self.owners, *self.compared, *paired]
        require(within(used, width), "the columns of a timeline")

    @cached
    def categories(self) -> dict[int, tuple[KeyTable, Codes]]:
        """For each, its values' table, and their segments with -1 at the end for any other."""
        owners, keys = np.array(self.owners, np.int64), keys_of(self.values)
        places = {column: np.flatnonzero(owners == column) for column in self.owners}
        return {column: (KeyTable(keys[at]), np.append(at + 1, -1).astype(np.int32)) for column, at in places.items()}

    def segment(self, number: int) -> tuple[int, str] | None:
        """Its column and value."""
        return (self.owners[number - 1], self.values[number - 1].as_py()) if number else None


def cell_keys(batch: Batch, column: int) -> Keys:
    """Numbers and times go by their bits, which spares spelling them."""
    if batch.columns[column].role in (Role.MEASURE, Role.TIME):
        numbers = batch.raw_numbers(column)
        return np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)
    if batch.columns[column].role is Role.KEY and pa.types.is_integer((array := batch.array(column)).type):
        return array.fill_null(0).to_numpy().astype(np.uint64)
    return batch.keys(column)


def lay_out(sample: Batch, axis: Axis) -> Layout:
    seconds, dated = axis.seconds(sample)
    in_time = np.flatnonzero(dated)[np.argsort(seconds[dated], kind="stable")]
    others = [at for at, c in enumerate(sample.columns) if at != axis.column and c.domain is not Domain.OTHER]
    watched = others[:_MOST_COLUMNS]
    common = {
        at: _common_values(sample, at, in_time)
        for at in [at for at in watched if _is_followed(sample.columns[at])][:_MOST_CATEGORIES]
    }
    categories, amounts = list(common), [at for at, (values, _) in common.items() if _are_amounts(sample, at, values)]
    measures = [at for at in watched if sample.columns[at].is_quantity or at in amounts][:_MOST_MEASURES]
    splitting: list[int] = []
    room = _MOST_CELLS // (len(watched) + 4 * len(measures) + 1)
    for at in sorted(categories, key=lambda at: len(common[at][0])):
        values, covered = common[at]
        has_time = len(splitting) * len(measures) < _MOST_UPDATES
        if 1 < len(values) <= room and covered >= _LEAST_COVERED and has_time and at not in amounts:
            splitting.append(at)
            room -= len(values)
    followed = [(at, value) for at in dict.fromkeys(splitting + categories) for value in common[at][0]]
    probe = sample.take(np.sort(in_time)[:_PROBED_ROWS])
    return Layout(
        axis, tuple(watched), tuple(measures), tuple(at for at, _ in followed),
        pa.array([value for _, value in followed], pa.string()), 1 + sum(len(common[at][0]) for at in splitting),
        _compared(probe, axis, list({*measures, *categories})), _prices(probe, axis, categories, measures),
        _pending(sample, axis, watched, categories),
    )  # fmt: skip


def _is_followed(column: Column) -> bool:
    is_plain = column.domain not in (Domain.CLOCK, Domain.DURATION)
    return column.role is Role.CATEGORY and is_plain and not column.is_quantity


def _are_amounts(sample: Batch, column: int, values: list[str]) -> bool:
    """Totals that repeat can look like codes, but are scattered where codes are handed out in turn."""
    if not sample.columns[column].domain.is_number or len(values) < _FEWEST_AMOUNTS:
        return False
    numbers = sample.raw_numbers(column)
    return bool(np.median(np.diff(np.unique(numbers[np.isfinite(numbers)]))) > 1)


def _common_values(sample: Batch, column: int, in_time: Ints) -> tuple[list[str], float]:
    """With the share of the filled rows that they hold."""
    (codes, firsts), text = group(sample.keys(column)), sample.text(column)
    counts = np.bincount(codes) * to_bools(text.take(firsts).is_valid())
    latest = codes[in_time[int((1 - _LATEST_SHARE) * len(in_time)) :]]
    shares = np.maximum(counts / len(codes), np.bincount(latest, minlength=len(counts)) / len(latest)) * (counts > 0)
    best = np.argsort(-shares, kind="stable")[:_MOST_VALUES]
    best = best[shares[best] >= _LEAST_SHARE]
    return text.take(firsts[best]).to_pylist(), counts[best].sum() / max(counts.sum(), 1)


def _compared(probe: Batch, axis: Axis, others: list[int]) -> tuple[int, ...]:
    """A row that is loaded again often gets a new key, so keys count only where the rest does not tell rows apart."""

    def variety(columns: list[int]) -> int:
        return len(group(combine((cell_keys(probe, at) for at in columns), len(probe)))[1])

    varied = [axis.column, *sorted(others, key=lambda at: -variety([at]))[:_MOST_COMPARED]]
    keys = [at for at, c in enumerate(probe.columns) if c.role is Role.KEY and c.domain is not Domain.OTHER]
    is_telling = variety(varied) >= _LEAST_DISTINCT * len(probe) and variety(varied[:2]) > len(probe) / 2
    return tuple(varied if is_telling else varied + keys[:2])


def _prices(probe: Batch, axis: Axis, categories: list[int], measures: list[int]) -> tuple[tuple[int, int], ...]:
    probe = probe.take(np.argsort(axis.seconds(probe)[0], kind="stable"))
    groups = {at: group(probe.keys(at)) for at in categories}
    pairs = {at: equal_neighbours(groups[at][0]) for at in sorted(groups, key=lambda at: len(groups[at][1]))}
    found = []
    for price in measures:
        keys = cell_keys(probe, price)
        if len(keys) > 1 and np.mean(keys[1:] == keys[:-1]) <= _MOST_ALIKE:
            fixing = (
                item
                for item, (one, two) in pairs.items()
                if item != price and len(one) > len(probe) / 2 and np.mean(keys[one] == keys[two]) >= _LEAST_FIXED
            )
            found += [(item, price) for item in fixing][:1]
    return tuple(found[:_MOST_PRICES])


def _pending(sample: Batch, axis: Axis, watched: list[int], categories: list[int]) -> tuple[tuple[int, int], ...]:
    """The newest rows of any such table have not shipped yet, which is no incident."""
    seconds, _ = axis.seconds(sample)
    length = float(np.diff(axis.period.start([0, 1]))[0])
    pending: dict[int, int] = {}
    for later in (at for at in watched if holds_dates(sample.columns[at])):
        with np.errstate(invalid="ignore"):
            lags: Floats = sample.raw_numbers(later) - seconds
        is_open = to_bools(sample.array(later).is_null())
        if not (len(lags := lags[np.isfinite(lags)]) and is_open.any() and np.median(lags) > 0):
            continue
        for at in watched:
            codes = group(sample.keys(at))[0] if at in categories else to_bools(sample.array(at).is_null()).astype(int)
            one, two = (
                np.bincount(codes[side], minlength=codes.max() + 1) / side.sum() for side in (is_open, ~is_open)
            )
            if np.abs(one - two).sum() / 2 >= _LEAST_TIED and len(one) <= _MOST_VALUES:
                pending[at] = max(pending.get(at, 0), int(np.quantile(lags, 0.95) / length) + 2)
    return tuple(pending.items())
