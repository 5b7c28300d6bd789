"""A NULL where there are hardly any: in a whole column, or in the rows that call for a value, such as closed cases.

LAFF says what belongs there, where the row shows it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, sums, to_bools
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Role
from sqlad.columns.segments import fall_anywhere, number_segments, other_columns
from sqlad.columns.wording import quote
from sqlad.detectors.rules.rule import ColumnRule, offer_cells
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.errors import require
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.stats.hashing import KeyTable, keys_of
from sqlad.text.gaps import RARE_GAPS

_FEWEST_RELATED = 4
"""Fewer gaps go with some other column by chance too often."""
_FEWEST_DUE, _FEWEST_NOT_DUE, _STRAY_VALUES = 200, 20, 0.01
"""The rows that call for a value and those that do not, and the share of the latter that may have one. Looser flags
the unanswered questions of surveys."""
_MOST_VALUES = 3
"""Of a category that call for a value. More make a reason hard to read."""
_MOST_COLUMNS = 100
"""With gaps, that are compared with the others. More take longer."""
_ODDS = 2.0
"""Just over the bar, so that any check which knows more explains the cell."""


@dataclass(frozen=True)
class NotNull(ColumnRule):
    given: int | None = None
    """The column that says which rows call for a value, unless all do."""
    values: pa.StringArray | None = None
    """Its values that do. None stands for any but NULL."""

    judges = ()
    makes_findings = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.given != self.column, "a pair of columns")

    @property
    def uses(self) -> tuple[int, ...]:
        return (self.column,) if self.given is None else (self.column, self.given)

    def allows(self, broken: int, tested: int) -> bool:
        return max(broken, 1) <= RARE_GAPS * tested or (self.given is not None and broken <= 1)

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        if self.given is None:
            due = np.ones(len(batch), np.bool_)
        else:
            due = self._table.find(batch.keys(self.given)) >= 0 if self.values else ~_are_null(batch, self.given)
        return due, due & _are_null(batch, self.column)

    @cached
    def _table(self) -> KeyTable:
        return KeyTable(keys_of(self.values))

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        if not batch.array(self.column).null_count:
            return Suspicions.none()
        name, *context = (batch.columns[at].name for at in self.uses)
        reason = f"{name} is NULL, but {self.record()}{self._where(batch.columns)} have a value"
        said = Explanation(Kind.MISSING, None, None, 0.0, reason, tuple(context))
        return offer_cells(batch, self.doubtful_rows(batch, blamed), self.column, _ODDS, lambda *_: said, defers=True)

    def _where(self, columns: Sequence[Column]) -> str:
        if self.given is None:
            return ""
        given = columns[self.given]
        values = " or ".join(quote(value, given) for value in self.values.to_pylist()) if self.values else "not NULL"
        return f" where {given.name} is {values}"

    def describe(self, columns: Sequence[Column]) -> LearnedRule | None:
        """Most columns have this rule, so it is listed only where it found something."""
        name, *context = (columns[at].name for at in self.uses)
        claim = f"{name} has a value{self._where(columns)}"
        return LearnedRule("not null", name, context, claim, self.held, self.tested, self) if self.broken else None


def _are_null(batch: Batch, column: int) -> Bools:
    if not (array := batch.array(column)).null_count:
        return np.zeros(len(batch), np.bool_)
    return batch.view(("null", column), lambda: to_bools(array.is_null()))


def _in_context(sample: Batch, position: int) -> Iterator[NotNull]:
    """Where another column tells the rows with a value from those without."""
    filled, others = ~_are_null(sample, position), other_columns(sample, position)
    for given in (at for at in others if sample.array(at).null_count):
        if _tells_apart(~_are_null(sample, given), filled):
            yield NotNull(position, given)
    for given in (at for at in others if sample.columns[at].role is Role.CATEGORY):
        segments, firsts = number_segments(sample, (given,))
        are_due = 2 * sums(segments, filled) > sums(segments, None)
        if are_due.sum() <= _MOST_VALUES and _tells_apart(are_due[segments], filled):
            values = sample.text(given).take(firsts[are_due])
            yield from () if values.null_count else [NotNull(position, given, values)]


def _tells_apart(due: Bools, filled: Bools) -> bool:
    rows, others = np.count_nonzero(due), np.count_nonzero(~due)
    gaps, strays = np.count_nonzero(due & ~filled), np.count_nonzero(filled & ~due)
    return bool(rows >= _FEWEST_DUE and gaps < _FEWEST_RELATED and strays <= _STRAY_VALUES * others)


def propose_not_null(sample: Batch) -> Iterator[NotNull]:
    used = [at for at, column in enumerate(sample.columns) if column.role is not Role.IGNORED]
    for rule in map(NotNull, used):
        tested, broken = rule.test(sample)
        # Gaps that go with some other column have a reason, as the end dates of open cases do.
        is_rare = rule.allows(int(broken.sum()), len(sample))
        if is_rare and (broken.sum() < _FEWEST_RELATED or fall_anywhere(sample, broken, tested, rule.column)):
            yield rule
    fewest = max(_FEWEST_NOT_DUE, RARE_GAPS * len(sample))
    for position in [at for at in used if fewest < sample.array(at).null_count][:_MOST_COLUMNS]:
        yield from islice(_in_context(sample, position), 1)


DETECTOR = rule_detector("not_null", RuleSet[NotNull], propose_not_null)
