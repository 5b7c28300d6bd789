"""Exact counts of values and of their combinations, in bounded memory. Only those that are seen are kept."""

from typing import Self

import numpy as np
import pyarrow as pa

from sqlad.arrays import Codes, Ints, Keys, kernel, sums
from sqlad.stats.hashing import KeyTable, combine

MOST_VALUES = 1_000_000
"""The stated limit for a category. Higher takes more memory."""
FORGOTTEN = np.uint64(2**64 - 1)
"""The key of a member that was dropped. As a code it is -1."""


class Vocabulary:
    """The distinct values of a category, until there are too many."""

    def __init__(self) -> None:
        self.table = KeyTable()
        self.texts: list[pa.StringArray] = []

    @property
    def overflowed(self) -> bool:
        return self.table.size > MOST_VALUES

    def add(self, keys: Keys, texts: pa.StringArray) -> None:
        if not self.overflowed and len(firsts := self.table.add(keys)[1]):
            self.texts.append(texts.take(firsts))

    def merge(self, other: Self) -> None:
        if other.texts:
            self.add(other.table.held[: other.table.size], pa.concat_arrays(other.texts))

    def by_count(self, keys: Keys, counts: Ints) -> pa.StringArray:
        """The values, commonest first and then by their text, so that the order of counting does not matter."""
        values = pa.table(
            {"text": pa.concat_arrays(self.texts), "count": sums(self.table.find(keys), counts, self.table.size)}
        )
        return values.sort_by([("count", "descending"), ("text", "ascending")])["text"].combine_chunks()


class Combinations:
    """Counts of the combinations of a child and its parents, of which at most `limit` are kept.

    Past the limit the last parent is forgotten, then the one before it, and in the end half of the first parent's
    values at a time. Whole contexts go, so the counts that stay are exact, whatever order the rows came in.
    """

    def __init__(self, width: int, limit: int) -> None:
        self.width, self.limit = width, limit
        self.coarseness = 0
        self.counts: Ints
        self._clear()

    @property
    def members(self) -> Keys:
        """Shape (width, combinations)."""
        return np.concatenate(self._members, axis=1)

    @property
    def halvings(self) -> int:
        return max(0, self.coarseness - (self.width - 2))

    def add(self, members: Keys, counts: Ints | None = None) -> None:
        if self.coarseness:
            members = members.copy()
            members[max(2, self.width - self.coarseness) :] = FORGOTTEN
            if self.halvings:
                members[1, combine(members[1:2], members.shape[1]) % np.uint64(2**self.halvings) > 0] = FORGOTTEN
        numbers, firsts = self._table.add(combine(members, members.shape[1]))
        if len(firsts):
            self._members.append(members[:, firsts])
            self.counts = np.concatenate([self.counts, np.zeros(len(firsts), np.int64)])
        _add_at(self.counts, numbers, np.ones(len(numbers), np.int64) if counts is None else counts)
        if len(self.counts) > self.limit and self.width > 1 and self.halvings < 32:
            self._coarsen(self.coarseness + 1)

    def merge(self, other: Self) -> None:
        if other.coarseness > self.coarseness:
            self._coarsen(other.coarseness)
        self.add(other.members, other.counts)

    def _clear(self) -> None:
        self._table = KeyTable()
        self._members = [np.empty((self.width, 0), np.uint64)]
        self.counts = np.empty(0, np.int64)

    def _coarsen(self, coarseness: int) -> None:
        members, counts, self.coarseness = self.members, self.counts, coarseness
        self._clear()
        self.add(members, counts)


@kernel
def _add_at(totals: Ints, numbers: Codes, counts: Ints) -> None:
    """`np.add.at`, without the GIL."""
    for row, number in enumerate(numbers):
        totals[number] += counts[row]
