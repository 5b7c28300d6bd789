"""What a detector is. DuckDB, Spark and the Python API only drive these steps:

1. `Detector.plan` decides from a sample what to count.
2. `Plan.tally` counts every row, and `Plan.finish` turns the counts into a `Part`, which is stored.
3. The part's `cell_checks` doubt cells, its `survey` finds what is wrong with a table as a whole, and `describe` says
   what it has learned.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from sqlad.arrays import Bools, Floats, Ints, within
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.errors import require
from sqlad.findings.finding import Explanation
from sqlad.findings.problem import Problem

SAMPLE_ROWS = 50_000


class Clearance(NamedTuple):
    """One check's answer to what others say of a column, as a valid country code answers the charge of a typo."""

    column_name: str
    holds: Callable[[Ints], Bools]
    """Which of these rows of the batch it speaks for."""
    refutes: Callable[[Explanation], bool]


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
    defers: bool = False
    """It can only say that a cell is odd. So a sure check, which may know the right value, explains it instead.
    Its cells that are not reportable are only hints, which shift the blame between cells that others doubt."""
    clearances: Sequence[Clearance] = ()

    @classmethod
    @cache
    def none(cls) -> "Suspicions":
        nowhere = np.empty(0, np.int64)
        return cls(nowhere, nowhere, np.empty(0), np.empty(0, np.bool_), lambda _: [])


class CellCheck(Protocol):
    """Doubts cells. `blame.py` weighs the doubts of all checks, and makes the findings."""

    @property
    def uses(self) -> tuple[int, ...]:
        """The columns that a row must have."""

    @property
    def judges(self) -> tuple[int, ...]:
        """The columns that count as judged. A check that only seeks a few stock texts, such as '#REF!', has none."""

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


class Survey(Tally, Protocol):
    """Counts over the table that is audited, for problems that no one row shows. Its batches lack hidden columns."""

    def problems(self, source: str | None) -> Iterable[Problem]:
        """`source` is SQL for the table, if it has a name that a condition's subquery can use."""


class LearnedRule(NamedTuple):
    """A line of `sqlad_rules`."""

    kind: str
    column_name: str
    context: list[str]
    claim: str
    held: int
    tested: int
    learned: Any
    """The rule itself, for `sqlad export`."""


class Part:
    """What one detector has learned.

    It is stored, so it is a frozen dataclass of plain values, tuples, other such dataclasses, NumPy arrays and Arrow
    arrays. Its `__post_init__` checks every shape and index, because compiled kernels check none.
    """

    def check_against(self, columns: Sequence[Column]) -> None:
        """Raise ModelError unless it fits the columns of the model that it is loaded with."""
        require(all(within(check.uses, len(columns)) for check in self.cell_checks()), "a detector's columns")

    def cell_checks(self) -> Sequence[CellCheck]:
        return ()

    def survey(self, columns: Sequence[Column]) -> Survey | None:
        """A new, empty one."""
        return None

    def describe(self, columns: Sequence[Column]) -> Iterable[LearnedRule]:
        return ()


Counted = TypeVar("Counted", bound=Tally)


class Plan(ABC, Generic[Counted]):
    """What was decided from a uniform sample of at most `SAMPLE_ROWS` rows. It pickles too."""

    @property
    def needs_counting(self) -> bool:
        """If not, an empty tally will do."""
        return True

    @abstractmethod
    def tally(self) -> Counted:
        """A new, empty tally."""

    @abstractmethod
    def finish(self, tally: Counted, training_rows: int) -> Part: ...


class _NoCounts:
    def add(self, batch: Batch) -> None:
        pass

    def merge(self, other: Self) -> None:
        pass


@dataclass(frozen=True)
class Finished(Plan[_NoCounts]):
    """The plan of a detector that learns from the sample alone."""

    part: Part

    def tally(self) -> _NoCounts:
        return _NoCounts()

    def finish(self, tally: _NoCounts, training_rows: int) -> Part:
        return self.part


class Method(StrEnum):
    """The groups of detectors that can be trained apart, as `sqlad.models` lists them."""

    LAFF = "laff"
    DLOF = "dlof"
    CHECKS = "checks"


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    options: Any = None
    """Those of `laff_train` or `dlof_train`. None in an audit, where a detector with nothing to judge plans nothing."""
    time: str | None = None
    """The column along which the table grows, if the user named it."""
    table_rows: int = 0
    """About how many rows the sample was drawn from."""


@dataclass(frozen=True)
class Detector:
    """A line of `sqlad.detectors.registry.DETECTORS`."""

    tag: str
    """The name that its part is stored under."""
    method: Method
    part: type[Part]
    plan: Callable[[Batch, Settings], Plan[Any] | None]
    upgrades: tuple[Callable[[Any], Any], ...] = ()
    """Each turns the part, as plain dicts and lists, from one version into the next. The first version is 1."""
