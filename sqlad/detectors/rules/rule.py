"""What the checks share: a rule is proposed from the sample, and kept if it holds in nearly all of the rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Floats, Ints, within
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.errors import require
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind

CONVENTION_SHARE, CONVENTION_ROWS = 0.01, 10
"""A word that fills as much of a column of numbers or codes is meant. Higher flags the rows of a rare convention."""
_LEAST_ODDS_IN_BULK = 4.0
"""Well over the bar for a finding. Higher takes the blame from cells that other checks are surer of."""


class Convention(NamedTuple):
    """A value that breaks no rule, since it is its column's way to say something."""

    column: int
    kind: Kind
    text: str
    meaning: str
    """To follow "which"."""


@dataclass(frozen=True, kw_only=True)
class Rule(ABC):
    held: int = 0
    tested: int = 0
    """The training rows that have every value that the rule needs. It held in `held` of them."""

    def __post_init__(self) -> None:
        require(0 <= self.held <= self.tested, "a check's counts")

    @property
    @abstractmethod
    def uses(self) -> tuple[int, ...]: ...

    @abstractmethod
    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        """The rows that can be tested, and those among them that break the rule."""

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        return Suspicions.none()

    def conventions(self, batch: Batch) -> Iterable[tuple[Convention, int]]:
        """Each with its number of rows."""
        return ()

    def describe(self, columns: Sequence[Column]) -> LearnedRule | None:
        return None

    @property
    def most_exceptions(self) -> float:
        """The share of rows beyond which exceptions are a fact about the table, and no longer errors."""
        return 1.0

    @property
    def judges(self) -> tuple[int, ...]:
        return self.uses

    @property
    def makes_findings(self) -> bool:
        return bool(self.judges)

    @property
    def broken(self) -> int:
        return self.tested - self.held

    def allows(self, broken: int, tested: int) -> bool:
        return broken <= 1 + self.most_exceptions * tested

    def check_against(self, columns: Sequence[Column]) -> None:
        require(within(self.uses, len(columns)), "a check's columns")

    def doubtful_rows(self, batch: Batch, blamed: Bools) -> Ints:
        """The rows that break the rule with no cell yet blamed for it."""
        rows = np.flatnonzero(self.test(batch)[1])
        return rows[~blamed[rows][:, self.uses].any(axis=1)] if len(rows) else rows

    def odds(self, most: float) -> float:
        """That a row which breaks the rule is wrong: the rarer the exceptions, the less likely that they are meant."""
        return min(most, 0.5 * self.held / (self.broken + 1))

    def odds_in_bulk(self, most: float) -> float:
        """For a rule whose exceptions are known to be errors, however many they are."""
        return max(_LEAST_ODDS_IN_BULK, self.odds(most))

    def record(self) -> str:
        return f"{self.held:,} of {self.tested:,} rows"


@dataclass(frozen=True)
class ColumnRule(Rule):
    """A rule about one column on its own."""

    column: int

    @property
    def uses(self) -> tuple[int, ...]:
        return (self.column,)

    def stated(self, columns: Sequence[Column], kind: str, claim: str) -> LearnedRule:
        """For `describe`. `claim` follows the column's name."""
        name = columns[self.column].name
        return LearnedRule(kind, name, [], f"{name} {claim}", self.held, self.tested, self)


def offer(rows: Ints, columns: Sequence[int], odds: Floats, explain: Callable[[int, int], Explanation]) -> Suspicions:
    """Suspect each of `columns` in each of `rows`. `odds` has the shape (rows, columns), and `explain` its indexes."""
    width = len(columns)
    return Suspicions(
        np.repeat(rows, width),
        np.tile(np.array(columns, np.int64), len(rows)),
        odds.ravel(),
        np.ones(odds.size, np.bool_),
        lambda cells: [explain(*divmod(cell, width)) for cell in cells.tolist()],
    )


def offer_cells(
    batch: Batch,
    rows: Ints,
    column: int,
    odds: float | Floats,
    explain: Callable[[int, str], Explanation],
    defers: bool = False,
) -> Suspicions:
    """Suspect one column. `explain` takes a row of the batch and the text of its cell."""
    if not len(rows):
        return Suspicions.none()
    return Suspicions(
        rows,
        np.full(len(rows), column, np.int64),
        np.full(len(rows), odds, np.float64),
        np.ones(len(rows), np.bool_),
        lambda cells: list(map(explain, rows[cells].tolist(), batch.take(rows[cells]).text(column).to_pylist())),
        defers,
    )


def cell_text(batch: Batch, row: int, column: int) -> str:
    return batch.text(column)[row].as_py()


def value_counts(text: pa.StringArray) -> Iterator[tuple[str, int]]:
    tally = text.value_counts()
    return zip(tally.field("values").to_pylist(), tally.field("counts").to_pylist(), strict=True)
