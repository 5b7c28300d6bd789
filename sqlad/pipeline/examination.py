"""The pass that audits a table, and the problems and the verdict that come of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Self

import numpy as np
import pyarrow as pa

from sqlad.columns.batch import Batch
from sqlad.detectors.incidents import Review, Series
from sqlad.findings.finding import FINDING, Kind
from sqlad.findings.problem import IncidentKind, Problem, worst_first
from sqlad.pipeline.auditor import Auditor
from sqlad.pipeline.conditions import exact_conditions
from sqlad.pipeline.gate import (
    Limits,
    beyond_habit,
    blind_spots,
    damaged_columns,
    excuses_habits,
    is_growth,
    nothing_is_due,
)
from sqlad.pipeline.incidents import set_incidents_aside
from sqlad.pipeline.monitor import Monitor
from sqlad.pipeline.passes import Scan, Work
from sqlad.pipeline.profile import is_untidy
from sqlad.pipeline.summary import Groups, not_judged


@dataclass(frozen=True)
class Scope:
    """What the caller wants of an examination."""

    source: str | None = None
    """SQL for the table, for conditions with a subquery."""
    limits: Limits = field(default_factory=Limits)
    compares: bool = False
    """Whether to compare each column with its profile at training, as drift and the gate do."""
    with_conditions: bool = True
    """They take one more pass, over a few columns."""
    locators: Sequence[str] = ()
    """Fields that say where a row is. With them, every finding is kept."""


@dataclass(frozen=True)
class Outcome:
    rows: int
    flagged_rows: int
    problems: list[Problem]
    """Worst first, and then the remarks."""
    grouped: dict[Problem, tuple[object, ...]]
    """Those of them that are groups of findings, each with the `likeness` of its findings."""
    is_over_limit: bool
    unexcused: list[Problem]
    """The problems that have no findings, and fail the table whatever the limits."""
    findings: list[pa.RecordBatch]
    """The locators and the fields of a finding."""
    monitor: Monitor | None
    counted: int
    counted_rows: int
    """The findings that the limits count, and their rows. A reader that finds damaged lines adds those."""
    series: dict[Problem, Series]
    """For each incident among the problems, the statistic that it was seen in."""

    @property
    def passed(self) -> bool:
        return not self.is_over_limit and not self.unexcused


def examine(auditor: Auditor, scope: Scope) -> Work[Outcome]:
    limits = scope.limits
    if not scope.compares:
        auditor.require_columns()
    review = yield from set_incidents_aside(auditor, limits.as_of)
    tally: _Examination = yield Scan(lambda: _Examination(auditor, scope))
    grouped = [group.problem for group in tally.groups.values()]
    if scope.with_conditions:
        conditions = yield from exact_conditions([(each.candidates, each.problem) for each in tally.groups.values()])
        grouped = [problem._replace(condition=each) for problem, each in zip(grouped, conditions, strict=True)]
    whole = list(_surveyed(tally, review, scope.source))
    blind = [nothing_is_due(auditor)] if limits.as_of and not review.knows_what_is_due else []
    if monitor := tally.monitor:
        monitor.take_in(review)
        whole += damaged_columns(auditor, monitor, tally.rows)
        blind += blind_spots(monitor, tally.rows) if tally.rows else ()
        if excuses_habits(limits, monitor, tally.rows):
            tally.counted_rows -= max(tally.untidy_rows - beyond_habit(tally.untidy, monitor, tally.rows), 0)
            # Such a line is of a column that was padded throughout at training.
            whole = [each._replace(score=None) if each.kind == Kind.TYPO else each for each in whole]
        grouped = [tally.excuse(each) if is_growth(each, monitor) else each for each in grouped]
    whole = [problem for problem in whole if not auditor.feedback.accepts_problem(problem)]
    series = {incident.problem: incident.series for incident in review.incidents}
    whole = sorted([*series, *whole], key=worst_first)
    unexcused = blind + [problem for problem in whole if not problem.is_remark and limits.covers(problem.column_name)]
    unjudged = (problem for problem in not_judged(auditor) if problem.column_name != review.time)
    problems = sorted([*grouped, *whole, *blind, *unjudged], key=worst_first)
    is_over = limits.are_passed(tally.counted, tally.counted_rows, tally.rows)
    likenesses = dict(sorted(zip(grouped, tally.groups, strict=True), key=lambda pair: worst_first(pair[0])))
    return Outcome(
        tally.rows, tally.flagged_rows, problems, likenesses, is_over, unexcused, tally.kept, monitor,
        tally.counted, tally.counted_rows, series,
    )  # fmt: skip


def _surveyed(tally: "_Examination", review: Review, source: str | None) -> Iterator[Problem]:
    """What the surveys found outside the periods that came twice, less the gaps that an incident tells of."""
    rest = " AND ".join(f"({incident.problem.condition}) IS NOT TRUE" for incident in tally.doubled)
    told = {each.problem.column_name for each in review.incidents if each.problem.kind == IncidentKind.GAPS}
    for _, survey in tally.surveys:
        for problem in survey.problems(f"(FROM {source} WHERE {rest})" if source and rest else source):
            # Rows that are absent or left out make a key skip numbers.
            is_told = problem.column_name in told or (problem.is_remark and not problem.condition and review.incidents)
            if rest and problem.condition:
                problem = problem._replace(condition=f"({problem.condition}) AND {rest}")
            if not (problem.kind == Kind.MISSING and is_told):
                yield problem


class _Examination:
    def __init__(self, auditor: Auditor, scope: Scope) -> None:
        self._auditor, self._scope = auditor, scope
        self.rows = self.flagged_rows = 0
        self.counted = self.counted_rows = 0
        """The findings that the limits count, and their rows."""
        self.untidy, self.untidy_rows = Counter[str](), 0
        """Those of them that are only untidy, by column, and the rows that have no others."""
        self.groups = Groups()
        self.kept: list[pa.RecordBatch] = []
        self.monitor = Monitor(auditor, scope.limits.targets) if scope.compares else None
        self.doubled = [each for each in auditor.incidents if each.problem.kind == IncidentKind.DOUBLED]
        self.surveys = [
            (model, survey)
            for method, model in auditor.models.items()
            for part in model.parts_of(method)
            if (survey := part.survey(model.columns))
        ]

    def add(self, rows: pa.RecordBatch) -> None:
        batch = Batch(rows, self._auditor.columns)
        findings = self._auditor.find_in(batch)
        places = [at for at, finding in enumerate(findings.found) if self._scope.limits.counts(finding)]
        counted = findings.rows[places]
        self.rows, self.flagged_rows = self.rows + len(rows), self.flagged_rows + len(np.unique(findings.rows))
        self.counted, self.counted_rows = self.counted + len(counted), self.counted_rows + len(np.unique(counted))
        self.groups.add(self._auditor, rows, findings)
        once = np.flatnonzero(~self._auditor.rows_of(self.doubled, batch))
        surveyed = batch if len(once) == len(batch) else batch.take(once)
        for model, survey in self.surveys if len(once) else ():
            survey.add(self._auditor.shown(surveyed, model))
        if self.monitor:
            self.monitor.add(batch, findings)
            untidy = np.array([is_untidy(findings.found[at]) for at in places], np.bool_)
            self.untidy.update(findings.found[at].column_name.lower() for at in compress(places, untidy))
            self.untidy_rows += len(np.setdiff1d(counted[untidy], counted[~untidy]))
        if self._scope.locators and findings.found:
            where = rows.select(self._scope.locators).take(findings.rows)
            self.kept.append(where.append_column("finding", pa.array(findings.found, FINDING)))

    def excuse(self, group: Problem) -> Problem:
        """Make a group of findings a remark, which the limits do not count."""
        if (group.score or 0) > (self._scope.limits.above_score or 0):
            self.counted = max(self.counted - (group.affected_rows or 0), 0)
            self.counted_rows = max(self.counted_rows - (group.affected_rows or 0), min(self.counted, 1))
        return group._replace(score=None)

    def merge(self, other: Self) -> None:
        self.rows, self.flagged_rows = self.rows + other.rows, self.flagged_rows + other.flagged_rows
        self.counted, self.counted_rows = self.counted + other.counted, self.counted_rows + other.counted_rows
        self.untidy, self.untidy_rows = self.untidy + other.untidy, self.untidy_rows + other.untidy_rows
        self.groups.merge(other.groups)
        self.kept += other.kept
        for (_, survey), (_, more) in zip(self.surveys, other.surveys, strict=True):
            survey.merge(more)
        if self.monitor and other.monitor:
            self.monitor.merge(other.monitor)
