"""The groups of rows that agree in some columns, and whether odd rows keep to such groups.

A `by` lists columns by position. In it, ~position stands for the weekday of a column of dates.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Codes, Ints, Keys
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Domain, Role
from sqlad.errors import require
from sqlad.stats import classes
from sqlad.stats.bins import quantile_bins
from sqlad.stats.hashing import KeyTable, combine, group, keys_of
from sqlad.text.dates import DAY

_MOST_CATEGORIES = 40
"""More find contexts and classes further along a wide table, and take longer."""
_BINS = 8
"""Of a number that odd rows may go with. More see narrower groups, given more odd rows."""
_WEEKDAYS = pa.array(["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"])
"""From 1970-01-01 on."""


@dataclass(frozen=True)
class Segments:
    """The segments that a model knows."""

    by: tuple[int, ...]
    values: tuple[pa.StringArray, ...]
    """For each column of `by`, each segment's value."""

    def __post_init__(self) -> None:
        require(len(self.by) == len(self.values) and len({len(text) for text in self.values}) == 1, "segments")

    def __len__(self) -> int:
        return len(self.values[0])

    @cached
    def _table(self) -> KeyTable:
        return KeyTable(combine(map(keys_of, self.values), len(self)))

    def find(self, batch: Batch) -> Codes:
        """Each row's segment, or -1."""
        return self.find_keys(segment_keys(batch, self.by))

    def find_keys(self, keys: Keys) -> Codes:
        return self._table.find(keys)


def column_of(at: int) -> int:
    return max(at, ~at)


def segment_text(batch: Batch, at: int) -> pa.StringArray:
    if at >= 0:
        return batch.text(at)
    days = batch.numbers(~at) / DAY
    known = np.isfinite(days)
    return _WEEKDAYS.take(pa.array(np.floor(np.where(known, days, 0)).astype(np.int64) % 7, mask=~known))


def _keys(batch: Batch, at: int) -> Keys:
    return batch.keys(at) if at >= 0 else batch.view(("keys", at), lambda: keys_of(segment_text(batch, at)))


def segment_keys(batch: Batch, by: Sequence[int]) -> Keys:
    return batch.view(("segments", *by), lambda: combine((_keys(batch, at) for at in by), len(batch)))


def number_segments(batch: Batch, by: Sequence[int]) -> tuple[Codes, Ints]:
    """Each row's segment among those of this batch, and each segment's first row."""
    return batch.view(("numbered segments", *by), lambda: group(segment_keys(batch, by)))


def categories_of(sample: Batch) -> list[int]:
    return [at for at, column in enumerate(sample.columns) if column.role is Role.CATEGORY][:_MOST_CATEGORIES]


def form_a_class(sample: Batch, marked: Bools, among: Bools, apart_from: tuple[int, ...]) -> bool:
    """Whether some category, other than those `apart_from`, sets the `marked` rows apart from the rest of `among`."""
    categories = (number_segments(sample, (at,))[0][among] for at in categories_of(sample) if at not in apart_from)
    return classes.form_a_class(categories, marked[among])


def other_columns(sample: Batch, apart_from: int) -> list[int]:
    """Those that can tell rows apart; in a wide table, the nearest."""
    others = [at for at, column in enumerate(sample.columns) if column.role is not Role.IGNORED and at != apart_from]
    return sorted(others, key=lambda at: abs(at - apart_from))[:_MOST_CATEGORIES]


def fall_anywhere(sample: Batch, marked: Bools, among: Bools, apart_from: int) -> bool:
    """Whether no other column says which rows are `marked`. Errors in bulk must pass this, as real groups seldom do."""

    def codes(at: int) -> Codes:
        if sample.columns[at].role is Role.CATEGORY or sample.columns[at].domain is Domain.TEXT:
            return number_segments(sample, (at,))[0]
        return sample.view(("bins", at), lambda: quantile_bins(sample.raw_numbers(at), _BINS))

    if not marked.any():
        return True
    others = (codes(at)[among] for at in other_columns(sample, apart_from))
    return not form_a_class(sample, marked, among, (apart_from,)) and not classes.are_related(others, marked[among])
