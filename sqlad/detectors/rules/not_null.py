"""A NULL in a column that has hardly any, whatever its role. LAFF says what belongs there, where the row shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sqlad.arrays import Bools, to_bools
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Role
from sqlad.columns.segments import fall_anywhere
from sqlad.detectors.rules.rule import ColumnRule, offer_cells
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.text.gaps import RARE_GAPS

_FEWEST_RELATED = 4
"""Fewer gaps go with some other column by chance too often."""
_ODDS = 2.0
"""Just over the bar, so that any check which knows more explains the cell."""


@dataclass(frozen=True)
class NotNull(ColumnRule):
    judges = ()
    makes_findings = True

    def allows(self, broken: int, tested: int) -> bool:
        return max(broken, 1) <= RARE_GAPS * tested

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        array, everywhere = batch.array(self.column), np.ones(len(batch), np.bool_)
        return everywhere, to_bools(array.is_null()) if array.null_count else ~everywhere

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        if not batch.array(self.column).null_count:
            return Suspicions.none()
        reason = f"{batch.columns[self.column].name} is NULL, but {self.record()} have a value"
        said = Explanation(Kind.MISSING, None, None, 0.0, reason)
        return offer_cells(batch, self.doubtful_rows(batch, blamed), self.column, _ODDS, lambda *_: said, defers=True)

    def describe(self, columns: Sequence[Column]) -> LearnedRule | None:
        """Most columns have this rule, so it is listed only where it found something."""
        return self.stated(columns, "not null", "has a value") if self.broken else None


def propose_not_null(sample: Batch) -> Iterator[NotNull]:
    for rule in (NotNull(at) for at, column in enumerate(sample.columns) if column.role is not Role.IGNORED):
        tested, broken = rule.test(sample)
        # Gaps that go with some other column have a reason, as the end dates of open cases do.
        is_rare = rule.allows(int(broken.sum()), len(sample))
        if is_rare and (broken.sum() < _FEWEST_RELATED or fall_anywhere(sample, broken, tested, rule.column)):
            yield rule


DETECTOR = rule_detector("not_null", RuleSet[NotNull], propose_not_null)
