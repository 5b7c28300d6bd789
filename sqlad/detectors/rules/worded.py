"""A number or a date in a category of words, such as '29.0' among 'first', 'second' and 'third'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sqlad.arrays import Bools
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.value_test import ValueTest
from sqlad.columns.wording import quote
from sqlad.detectors.rules.rule import ColumnRule, offer_cells
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.text.patterns import matches

_DIGITS_ALONE = r"^\s*[-+]?\d[\d.,:/ -]*$"
_ARE_NUMBERS = ValueTest(partial(matches, pattern=_DIGITS_ALONE))
_MOST_COPIES = 2
"""A number with more rows is one of the column's values. Higher flags real codes among words."""
_MOST_LONE, _MOST_WITH_DIGITS = 0.1, 0.2
"""The share of rows whose value comes once, and of values that start with a digit. Higher flags titles such as '1984',
and sizes such as '8' beside '8.5 wide'."""
_MOST_ODDS = 20.0
"""Higher blames this cell before a rival that another check is sure of."""


@dataclass(frozen=True)
class Worded(ColumnRule):
    most_exceptions = 0.01
    judges = ()
    makes_findings = True

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        return batch.is_filled(self.column), _ARE_NUMBERS(batch, self.column)

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        column = batch.columns[self.column]

        def explain(_: int, text: str) -> Explanation:
            reason = f"{column.name} is {quote(text, column)}, but {self.record()} hold words"
            return Explanation(Kind.PATTERN, text, None, 0.0, reason)

        rows = self.doubtful_rows(batch, blamed)
        return offer_cells(batch, rows, self.column, self.odds(_MOST_ODDS), explain, defers=True)

    def describe(self, columns: Sequence[Column]) -> LearnedRule | None:
        """Most categories have this rule, so it is listed only where it found something."""
        return self.stated(columns, "type", "holds words") if self.broken else None


def propose_worded(sample: Batch) -> Iterator[Worded]:
    for position, column in enumerate(sample.columns):
        if column.role is Role.CATEGORY and column.domain is Domain.TEXT:
            texts, counts = sample.text(position).drop_null().value_counts().flatten()
            counts, are_numbers = counts.to_numpy(), matches(texts, _DIGITS_ALONE)
            are_near = matches(texts, r"^\W*\d+([^a-zA-Z\d]|.?$)") & ~are_numbers
            is_closed = (counts == 1).sum() <= _MOST_LONE * counts.sum()
            is_worded = are_near.sum() <= _MOST_WITH_DIGITS * len(texts) and not are_numbers.all()
            if is_closed and is_worded and counts[are_numbers].max(initial=0) <= _MOST_COPIES:
                yield Worded(position)


DETECTOR = rule_detector("worded", RuleSet[Worded], propose_worded)
