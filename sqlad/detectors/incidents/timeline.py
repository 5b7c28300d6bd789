"""What a model keeps of its table's time: what is counted, and the counts of the latest periods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlad.arrays import within
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.detectors.incidents.axis import choose_axis
from sqlad.detectors.incidents.counts import Counts, PeriodTally
from sqlad.detectors.incidents.layout import Layout, lay_out
from sqlad.detectors.incidents.span import filled_part
from sqlad.errors import require
from sqlad.findings.detector import Detector, LearnedRule, Method, Part, Plan, Settings

_KEPT_PERIODS = 200
"""So that a load costs the same after any history. More remember an older incident, in a larger model."""


@dataclass(frozen=True)
class Timeline(Part):
    layout: Layout
    counts: Counts

    def __post_init__(self) -> None:
        self.counts.periods.check(self.layout)

    @cached
    def derived(self) -> dict[str, object]:
        """What has been worked out from it. This is not stored."""
        return {}

    def check_against(self, columns: Sequence[Column]) -> None:
        self.layout.check(len(columns))
        require(all(within(each.columns, len(columns)) for each in self.counts.lifetimes), "the columns of lifetimes")

    def describe(self, columns: Sequence[Column]) -> Iterator[LearnedRule]:
        axis, rows = self.layout.axis, int(self.counts.periods.rows[:, 0].sum())
        name = columns[axis.column].name
        yield LearnedRule("time", name, [], f"{name} gives the {axis.period} that a row belongs to", rows, rows, self)

    def tally(self) -> PeriodTally:
        """A new, empty one, for a load."""
        return PeriodTally(self.layout)

    def shortened(self) -> "Timeline":
        """As it is stored."""
        periods = filled_part(self.counts.periods).take(slice(-_KEPT_PERIODS, None))
        return replace(self, counts=replace(self.counts, periods=periods))


@dataclass(frozen=True)
class _Plan(Plan[PeriodTally]):
    layout: Layout

    def tally(self) -> PeriodTally:
        return PeriodTally(self.layout)

    def finish(self, tally: PeriodTally, training_rows: int) -> Timeline:
        return Timeline(self.layout, tally.finish())


def _plan(sample: Batch, settings: Settings) -> _Plan | None:
    axis = choose_axis(sample, settings.time, settings.table_rows)
    return _Plan(lay_out(sample, axis)) if axis else None


DETECTOR = Detector("incidents", Method.CHECKS, Timeline, _plan)
