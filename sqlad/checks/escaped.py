"""Free text or a key that is still escaped, or was wrongly decoded. LAFF finds the same in categories."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sqlad.arrays import Bools
from sqlad.checks.rule import ColumnRule, offer_cells
from sqlad.columns.batch import Batch
from sqlad.columns.column import Domain, Role
from sqlad.columns.values import to_bools
from sqlad.findings.detector import Suspicions
from sqlad.findings.escapes import MOST_ESCAPED, ODDS, explain_escaped, find_escaped


@dataclass(frozen=True)
class Escaped(ColumnRule):
    @property
    def most_exceptions(self) -> float:
        return MOST_ESCAPED

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        text, broken = batch.text(self.column), np.zeros(len(batch), np.bool_)
        broken[find_escaped(text)] = True
        return to_bools(text.is_valid()), broken

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        rows, column = self.doubtful_rows(batch, blamed), batch.columns[self.column]
        if not len(rows):
            return Suspicions.none()
        return offer_cells(batch, rows, self.column, ODDS, lambda _, text: explain_escaped(text, column))


def propose_escaped(sample: Batch) -> Iterator[Escaped]:
    for position, column in enumerate(sample.columns):
        if column.domain is Domain.TEXT and column.role in (Role.TEXT, Role.KEY):
            yield Escaped(position)
