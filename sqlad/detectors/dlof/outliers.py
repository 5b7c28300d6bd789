"""DLOF's outliers as findings, on the column that each one's reason is about.

A model from `dlof_train` reports them all. The audit must be quiet on tables that nobody chose for DLOF, whose rows
thin out gradually. It reports a row only if each value is ordinary and their combination clearly is not: in a partition
with a short tail, its mean factor lies many times further above 1 than those of 99 rows in 100.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sqlad.arrays import Bools, Ints, within
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.columns.wording import spell_number
from sqlad.detectors.dlof.adaptive import least_cutoff
from sqlad.detectors.dlof.factors import GAP, View, mean_factor
from sqlad.detectors.dlof.model import DlofModel
from sqlad.detectors.dlof.reasons import reasons
from sqlad.detectors.dlof.scorer import ScaledRows
from sqlad.detectors.dlof.scoring import Verdicts
from sqlad.errors import require
from sqlad.findings.blame import BAR
from sqlad.findings.detector import Part, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.stats.bins import quantiles

_MOST_ODDS = 100.0
"""Higher lets a far row outweigh the rules that know which of its cells is wrong."""
_FEWEST_ROWS, _USUAL = 200, 0.99
"""The rows that show a partition's tail, and the quantile that stands for it. Fewer leave more holes by chance."""
_SHORT_TAIL = 1.02
"""How far past the least cut-off that quantile may lie. Higher reports more partitions of real, uneven data."""
_GAP, _LEAST_GAP = 60, 2.5
"""The "many times" above: this over the squared columns, since more columns average more. Lower flags real rows."""
_COARSE_ROWS = 128
"""The reference rows of a first search. Fewer make it quicker, and clear fewer rows."""


class ClearBar(NamedTuple):
    partition: int
    mean_factor: float


def clear_bars(sample: ScaledRows) -> Iterator[ClearBar]:
    for at, (view, means) in enumerate(zip(sample.scorer.partitions, sample.means, strict=False)):
        width, cutoff = len(view.columns), sample.scorer.cutoffs[at]
        if width > 1 and len(ordinary := means[means <= cutoff]) >= _FEWEST_ROWS:
            usual = float(quantiles(ordinary, _USUAL))
            if usual <= _SHORT_TAIL * least_cutoff(width):
                yield ClearBar(at, float(max(cutoff, 1 + (usual - 1) * max(_GAP / width**2, _LEAST_GAP))))


@dataclass(frozen=True)
class Outliers(Part):
    model: DlofModel
    bars: tuple[ClearBar, ...] | None
    """The audit's. None reports every outlier."""

    def __post_init__(self) -> None:
        require(within([bar.partition for bar in self.bars or ()], len(self.model.whole.partitions)), "DLOF bars")

    def check_against(self, columns: Sequence[Column]) -> None:
        require(within(self.uses, len(columns)), "DLOF columns")

    def cell_checks(self) -> list[Self]:
        return [] if self.bars == () else [self]

    @property
    def uses(self) -> tuple[int, ...]:
        return self.model.uses

    @property
    def judges(self) -> tuple[int, ...]:
        return self.model.features

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        rows = np.arange(len(batch)) if self.bars is None else self._past_a_bar(batch, self.bars)
        if not len(rows := rows[~blamed[rows][:, self.uses].any(axis=1)]):
            return Suspicions.none()
        verdicts = Verdicts.of(self.model, batch.take(rows))
        if not len(far := np.flatnonzero(verdicts.outliers)):
            return Suspicions.none()
        odds = np.clip(BAR * (verdicts.scores[far] / verdicts.bars[far]) ** 2, BAR, _MOST_ODDS)
        rows, said = rows[far], reasons(verdicts.take(far), batch.take(rows[far]))
        # In the audit, a value that is extreme by itself is for the measures to judge.
        kept = np.flatnonzero([self.bars is None or bool(reason.context) for reason in said])

        def explain(cell: int) -> Explanation:
            text, column, typical, context = said[cell]
            observed, names = batch.text(column)[rows[cell]].as_py(), tuple(batch.columns[at].name for at in context)
            suggested = None if np.isnan(typical) else spell_number(typical, batch.columns[column].domain)
            return Explanation(Kind.OUTLIER, observed, suggested, 0.0, text, names)

        columns, reportable = np.array([said[at].column for at in kept], np.int64), np.ones(len(kept), np.bool_)
        return Suspicions(rows[kept], columns, odds[kept], reportable, lambda cells: [*map(explain, kept[cells])])

    @cached
    def _coarse(self) -> list[View]:
        return [view.leading(_COARSE_ROWS) for view in self.model.whole.partitions]

    def _past_a_bar(self, batch: Batch, bars: Sequence[ClearBar]) -> Ints:
        """Only these partitions are searched, which is most of the cost. A row must lie within their ranges."""
        scorer, past = self.model.whole, np.zeros(len(batch), np.bool_)
        for partition, bar in bars:
            view, blocks = scorer.partitions[partition], np.zeros(len(batch), np.int64)
            numbers = np.stack([batch.numbers(self.judges[at]) for at in view.columns])
            points = scorer.scaling.of_columns(view.columns).apply(numbers, blocks)
            least, most = view.points.min(axis=1), view.points.max(axis=1, where=view.points < GAP, initial=-GAP)
            rows = np.flatnonzero(((points > least[:, None]) & (points < most[:, None])).all(axis=0))
            # Among fewer rows the neighbours lie further off, so a row that passes there would pass among all.
            for each in self._coarse[partition], view:
                if len(rows):
                    rows = rows[mean_factor(each.factors(points.take(rows, axis=1), blocks[: len(rows)])) > bar]
            past[rows] = True
        return np.flatnonzero(past)
