"""The life of a detector: plan from a sample, count batches into a tally that merges, finish, score batches.

DuckDB and Spark only drive these steps. What `finish` returns is stored, so it is a frozen dataclass of plain values,
tuples, other such dataclasses, NumPy arrays and Arrow arrays, and its `__post_init__` checks every shape and index.
Its `check_against(columns)` raises ModelError unless it fits the columns of the model that it is loaded with.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from sqlad.arrays import Bools, Floats, Ints
from sqlad.columns.batch import Batch
from sqlad.findings.finding import Explanation

SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Suspicions:
    """The cells of a batch that one detector doubts, each at most once. All arrays have one length."""

    rows: Ints
    columns: Ints
    odds: Floats
    """That the cell is wrong against that the row is right as it stands. Finite; 1 is an even chance."""
    reportable: Bools
    """False for a cell that could take the blame, but that this detector makes no finding about."""
    explain: Callable[[Ints], Sequence[Explanation]]
    """Explains reportable cells, given by position in these arrays. Text is built only here."""

    @classmethod
    def none(cls) -> "Suspicions":
        nowhere = np.empty(0, np.int64)
        return cls(nowhere, nowhere, np.empty(0), np.empty(0, np.bool_), lambda _: [])


class Detector(Protocol):
    @property
    def uses(self) -> tuple[int, ...]:
        """The columns that a row must have."""

    @property
    def judges(self) -> tuple[int, ...]:
        """The columns that it can make findings about."""

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        """Each row's result depends on that row alone.

        `blamed`, of shape (rows, columns), marks the cells already known to be wrong. They are not offered again,
        and the rest of their row is judged as if they were repaired or unknown.
        """


class Tally(Protocol):
    """What is counted over all rows. One thread uses it at a time, and it pickles, to travel between processes.

    The result must not depend on how the rows are cut into batches, or on the order of `add` and `merge`.
    """

    def add(self, batch: Batch) -> None: ...

    def merge(self, other: Self) -> None: ...


Counted = TypeVar("Counted", bound=Tally)
Learned_co = TypeVar("Learned_co", covariant=True)


class Plan(Protocol[Counted, Learned_co]):
    """What was decided from a uniform sample of at most `SAMPLE_ROWS` rows. It pickles too."""

    def tally(self) -> Counted:
        """A new, empty tally."""

    def finish(self, tally: Counted, training_rows: int) -> Learned_co: ...
