"""How the pipeline asks an engine for rows.

A piece of `Work` is a generator. It yields a `Draw` or a `Scan`, and is sent the answer. So the order of the passes is
written once, and DuckDB's macros, the Python API and Spark only read rows.
"""

import threading
from collections.abc import Callable, Collection, Generator, Iterable
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pyarrow as pa

from sqlad.arrays import Keys
from sqlad.threads import parallel_map, shares_of

ROWS_WORTH_THREADS = 10_000
"""Smaller tables are learned faster on one thread."""

_SAMPLE_BYTES, _FEWEST_SAMPLE_ROWS = 128 * 2**20, 1_000
"""A sample of very large rows is cut to this size, but not below what any learning needs."""
_HELD_BYTES = 2 * _SAMPLE_BYTES
"""The most rows that are in memory at once."""
_COUNTED_ROWS, _COUNTED_BYTES = 65_536, 16 * 2**20
"""Larger batches spread the cost of each call, and take more memory in each thread."""
_WAITING_PILES = 6
"""Of such batches, that a table may have to be shared evenly among threads. More take more memory."""


class _Mergeable(Protocol):
    def add(self, rows: pa.RecordBatch) -> None: ...

    def merge(self, other: Self) -> None: ...


Counted = TypeVar("Counted", bound=_Mergeable)


Result = TypeVar("Result")


class Draw(NamedTuple):
    """Asks for a uniform sample of the training rows. The answer is a `Sample`."""

    rows: int
    seed: int


class Scan(NamedTuple):
    """Asks for every row to be added to tallies that `new` makes. The answer is their total."""

    new: Callable[[], Any]
    columns: Collection[str] | None = None
    """In lower case, where the others need not be read."""
    of_training: bool = False
    """The rows to learn from, where those are not the ones to examine."""
    as_read: bool = False
    """The tallies are given tables, whose chunks are the engine's batches."""


Work = Generator[Draw | Scan, Any, Result]


def run(work: Work[Result], draw: Callable[[Draw], "Sample"], scan: Callable[[Scan], object]) -> Result:
    """For an engine that can be called in a loop."""
    answer = None
    while True:
        try:
            asked = work.send(answer)
        except StopIteration as done:
            return done.value
        answer = draw(asked) if isinstance(asked, Draw) else scan(asked)


class Pile:
    """Batches that wait to be joined."""

    def __init__(self) -> None:
        self.batches: list[pa.RecordBatch] = []
        self.rows = self.size = 0

    def add(self, batch: pa.RecordBatch) -> None:
        self.batches.append(batch)
        self.rows += batch.num_rows
        self.size += batch.get_total_buffer_size()

    @property
    def is_full(self) -> bool:
        return self.rows >= _COUNTED_ROWS or self.size >= _COUNTED_BYTES

    def take(self) -> pa.RecordBatch:
        batches, self.batches, self.rows, self.size = self.batches, [], 0, 0
        return _joined(batches)


def _joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


class Sample:
    """The rows with the lowest lots, in the order of their lots. Where rows are very large it holds fewer."""

    def __init__(self, most_rows: int) -> None:
        self.most_rows = most_rows
        self.offered = 0
        self.of_rows: int | None = None
        """The size of the table, if the engine knows it."""
        self._pile = Pile()
        self._lots: list[Keys] = []
        self._lock = threading.Lock()

    def add(self, rows: pa.RecordBatch, lots: Keys) -> None:
        with self._lock:
            self.offered += len(rows)
            self._pile.add(rows)
            self._lots.append(lots)
            if self._pile.rows > 4 * self.most_rows or self._pile.size > _HELD_BYTES:
                self._cut()

    def take(self) -> pa.RecordBatch:
        self._cut()
        return self._pile.take()

    def is_of_fewer_than(self, rows: int) -> bool:
        """Whether the table has about so many rows at most, and would fit in memory."""
        return self.table_rows <= rows and self.table_rows * self._row_bytes <= _HELD_BYTES

    @property
    def table_rows(self) -> int:
        """An estimate, once the sample is taken. Lots are uniform 64-bit keys."""
        is_whole, reach = self.offered == len(self._lots[0]), int(self._lots[0][-1]) / 2**64
        return self.of_rows or (self.offered if is_whole else round(len(self._lots[0]) / reach))

    def _cut(self) -> None:
        rows, lots = self._pile.take(), np.concatenate(self._lots)
        self._row_bytes = max(rows.get_total_buffer_size(), 1) / len(rows)
        self.most_rows = min(self.most_rows, max(int(_SAMPLE_BYTES / self._row_bytes), _FEWEST_SAMPLE_ROWS))
        kept = np.argsort(lots)[: self.most_rows]
        self._pile.add(rows.take(kept))
        self._lots = [lots[kept]]


class Tallies(Generic[Counted]):
    """A tally for each thread, fed larger batches than DuckDB gives, since each batch costs a call for each column.

    DuckDB gives a thread whole row groups, which leaves the others idle in a table of few. So such a table waits for
    `total`, which shares it evenly.
    """

    def __init__(self, new: Callable[[], Counted], as_read: bool = False) -> None:
        self._new, self._as_read, self._lock = new, as_read, threading.Lock()
        self._idle, self._is_large = [new()], False
        self._filling, self._full = Pile(), list[Pile]()

    def add(self, rows: pa.RecordBatch) -> None:
        with self._lock:
            self._filling.add(rows)
            if not self._filling.is_full:
                return
            self._full.append(self._filling)
            self._filling, self._is_large = Pile(), self._is_large or len(self._full) > _WAITING_PILES
            # Two at a time: those that waited are freed, no call takes long, and a lone reader can have a helper.
            due = [self._full.pop().batches for _ in range(2)] if self._is_large and len(self._full) > 1 else []
        parallel_map(self._count, due)

    def total(self) -> Counted:
        piles = [pile for pile in (*self._full, self._filling) if pile.rows]
        batches = [batch for pile in piles for batch in pile.batches]
        threads = len(shares_of(sum(pile.rows for pile in piles), ROWS_WORTH_THREADS))
        parts = min(-(-len(piles) // threads) * threads, len(batches))
        self._filling, self._full = Pile(), []
        parallel_map(self._count, (batches[at::parts] for at in range(parts)))
        total, *others = self._idle
        for other in others:
            total.merge(other)
        return total

    def _count(self, batches: list[pa.RecordBatch]) -> None:
        try:
            tally = self._idle.pop()
        except IndexError:
            tally = self._new()
        tally.add(pa.Table.from_batches(batches) if self._as_read else _joined(batches))
        self._idle.append(tally)


def collect(find: Callable[[pa.RecordBatch], Iterable[Result]], of_training: bool = False) -> Work[list[Result]]:
    """All that `find` gives for the rows, in no order."""
    return (yield Scan(lambda: _Collected(find), None, of_training)).found


class _Collected:
    def __init__(self, find: Callable[[pa.RecordBatch], Iterable[Any]]) -> None:
        self._find = find
        self.found: list[Any] = []

    def add(self, rows: pa.RecordBatch) -> None:
        self.found += self._find(rows)

    def merge(self, other: Self) -> None:
        self.found += other.found
