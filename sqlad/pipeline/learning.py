"""Learn a model: describe the columns and plan from a sample, count every row, and finish."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.columns.roles import describe_columns
from sqlad.detectors import incidents
from sqlad.detectors.dlof import DlofOptions
from sqlad.detectors.incidents import Incident, Timeline, rows_of
from sqlad.detectors.laff import LaffOptions
from sqlad.detectors.registry import DETECTORS
from sqlad.errors import InputError
from sqlad.findings.detector import SAMPLE_ROWS, Method, Plan, Settings
from sqlad.pipeline.auditor import Auditor
from sqlad.pipeline.growth import growth_of
from sqlad.pipeline.model import Model, by_method
from sqlad.pipeline.passes import Draw, Sample, Scan, Work, collect
from sqlad.pipeline.profile import PROFILED_ROWS, profile_columns
from sqlad.pipeline.repeated_rows import MOST_ROWS, copies_agree_in, originals
from sqlad.threads import parallel_map

_UNSEGMENTED_DLOF_ROWS = 10_000
"""DLOF keeps no more reference rows than this, so a larger sample would only cost time."""
_TIMED_FIRST = 1_000_000
"""Up to so many rows, incidents are sought in a pass of their own, which costs less than learning twice."""
_HARMLESS_SHARE = 0.01
"""A large table is not learned again for old incidents with fewer of its rows. Lower doubles the time more often."""


@dataclass(frozen=True)
class AuditOptions:
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    """What to learn: one method as the user sets it, or the audit."""

    options: LaffOptions | DlofOptions | AuditOptions = field(default_factory=AuditOptions)
    exclude: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    profiled: bool = True
    """Whether later data may be compared with the model, as with every stored one."""
    time: str | None = None
    """The column along which the table grows. An audit finds one without it."""

    @property
    def methods(self) -> tuple[Method, ...]:
        return {LaffOptions: (Method.LAFF,), DlofOptions: (Method.DLOF,)}.get(type(self.options), tuple(Method))


def learn(recipe: Recipe) -> Work[Model | None]:
    """None if there are no rows. The rows of incidents are left out, and only counted in the timeline."""
    is_small = isinstance(recipe.options, DlofOptions) and not recipe.options.segment_by
    drawn: Sample = yield Draw(_UNSEGMENTED_DLOF_ROWS if is_small else SAMPLE_ROWS, recipe.options.seed)
    if not drawn.offered:
        return None
    sample = drawn.take()
    rows = _Rows(recipe, sample, sample if len(sample) == (drawn.of_rows or drawn.offered) else None)
    is_audit = isinstance(recipe.options, AuditOptions)
    if is_audit and drawn.is_of_fewer_than(MOST_ROWS) and (names := copies_agree_in(sample, recipe.exclude)):
        batches = [rows.whole] if rows.whole else (yield from collect(lambda batch: [batch], of_training=True))
        rows = _Rows(recipe, sample, pa.concat_batches(batches or [sample]), names)
    settings = Settings(recipe.options.seed, None if is_audit else recipe.options, recipe.time, drawn.table_rows)
    timing = incidents.DETECTOR.plan(Batch(sample, rows.columns), settings) if is_audit or recipe.time else None

    model, timeline = None, None
    timed = {incidents.DETECTOR.tag: timing} if timing else {}
    if timing and drawn.table_rows <= _TIMED_FIRST:
        with_copies = replace(rows, copies_agree_in=())
        timeline = (yield from _count_and_finish(with_copies, rows.columns, timed, drawn.of_rows)).part(Timeline)
    else:
        model = yield from _learn_from(rows, settings, drawn.of_rows, timed)
        timeline = model.part(Timeline)
    found = incidents.review(timeline, rows.columns).incidents if isinstance(timeline, Timeline) else ()
    kept_out = [incident for incident in found if incident.is_kept_out]
    if not model or _are_worth_a_pass(kept_out, model.training_rows):
        rows = rows.without(kept_out)
        model = yield from _learn_from(rows, settings, None, {})
    if isinstance(timeline, Timeline):
        model = _with_timeline(model, timeline.shortened() if recipe.profiled else timeline)
    return _profiled(model, rows.to_plan_from, recipe.options.seed) if recipe.profiled else model


@dataclass(frozen=True)
class _Rows:
    """What is at hand of the table."""

    recipe: Recipe
    sample: pa.RecordBatch
    whole: pa.RecordBatch | None
    copies_agree_in: Sequence[str] = ()
    ordinary: Callable[[pa.RecordBatch], pa.RecordBatch] = field(default=lambda rows: rows)

    @cached
    def to_count(self) -> pa.RecordBatch | None:
        if self.whole and self.copies_agree_in:
            return originals(self.whole, self.copies_agree_in, self.recipe.exclude)
        return self.whole

    @property
    def to_plan_from(self) -> pa.RecordBatch:
        return self.to_count[:SAMPLE_ROWS] if self.to_count else self.sample

    @cached
    def columns(self) -> tuple[Column, ...]:
        if not (columns := describe_columns(self.to_plan_from, self.recipe.exclude, self.recipe.roles)):
            raise InputError("Every column is excluded, which leaves nothing to judge; exclude fewer.")
        return columns

    def without(self, kept_out: Sequence[Incident]) -> "_Rows":
        ordinary = partial(_ordinary_rows, kept_out, self.columns)
        if not kept_out or not len(sample := ordinary(self.sample)):
            return self
        return replace(self, sample=sample, whole=self.whole and ordinary(self.whole), ordinary=ordinary)


def _ordinary_rows(kept_out: Sequence[Incident], columns: Sequence[Column], rows: pa.RecordBatch) -> pa.RecordBatch:
    return rows.take(np.flatnonzero(~rows_of(kept_out, Batch(rows, columns))))


def _are_worth_a_pass(kept_out: Sequence[Incident], rows: int) -> bool:
    problems = [incident.problem for incident in kept_out]
    is_recent = not all(problem.is_remark for problem in problems)
    return is_recent or sum(problem.affected_rows or 0 for problem in problems) > _HARMLESS_SHARE * rows


def _learn_from(rows: _Rows, settings: Settings, size: int | None, more: Mapping[str, Plan[Any]]) -> Work[Model]:
    """`size` is the table's rows, if the engine knows them."""
    plans = {**_plan(Batch(rows.to_plan_from, rows.columns), rows.recipe, settings), **more}
    return (yield from _count_and_finish(rows, rows.columns, plans, size))


def _count_and_finish(
    rows: _Rows, columns: tuple[Column, ...], plans: Mapping[str, Plan[Any]], size: int | None
) -> Work[Model]:
    recipe, ordinary = rows.recipe, rows.ordinary
    # A stored model says how many rows it learned from.
    must_count = any(plan.needs_counting for plan in plans.values()) or (recipe.profiled and not size)
    if must_count and not rows.whole:
        tally = yield Scan(lambda: _Tally(columns, plans, ordinary), {c.name.lower() for c in columns}, True)
        if not tally.rows:
            raise InputError("The source gave no rows when it was read again; copy it into a table first.")
    else:
        tally = _Tally(columns, plans, lambda given: given)
        tally.add(rows.to_count or rows.sample)
        tally.rows = tally.rows if rows.whole else size or tally.rows
    parts = parallel_map(lambda tag: plans[tag].finish(tally.parts[tag], tally.rows), plans)
    excluded = tuple(name for name in rows.sample.schema.names if name not in {column.name for column in columns})
    return Model(columns, excluded, tally.rows, recipe.methods, dict(zip(plans, parts, strict=True)))


def _plan(sample: Batch, recipe: Recipe, settings: Settings) -> dict[str, Plan[Any]]:
    """The checks share work through the sample's views, so they take turns. The others plan side by side."""
    wanted = [each for each in DETECTORS if each.method in recipe.methods and each is not incidents.DETECTOR]
    checks = [each for each in wanted if each.method is Method.CHECKS]
    turns = [*([each] for each in wanted if each not in checks), checks]
    planned = parallel_map(lambda turn: [(each.tag, each.plan(sample, settings)) for each in turn], turns)
    return {tag: plan for pairs in planned for tag, plan in pairs if plan}


class _Tally:
    def __init__(
        self,
        columns: Sequence[Column],
        plans: Mapping[str, Plan[Any]],
        ordinary: Callable[[pa.RecordBatch], pa.RecordBatch],
    ) -> None:
        self._columns, self._ordinary, self.rows = columns, ordinary, 0
        self.parts = {tag: plan.tally() for tag, plan in plans.items()}

    def add(self, rows: pa.RecordBatch) -> None:
        batch = Batch(self._ordinary(rows), self._columns)
        self.rows += len(batch)
        for part in self.parts.values() if len(batch) else ():
            part.add(batch)

    def merge(self, other: Self) -> None:
        self.rows += other.rows
        for tag, part in self.parts.items():
            part.merge(other.parts[tag])


def _with_timeline(model: Model, timeline: Timeline) -> Model:
    axis, columns = timeline.layout.axis, list(model.columns)
    columns[axis.column] = replace(columns[axis.column], note=f"the time axis, by {axis.period}")
    return replace(model, columns=tuple(columns), parts={**model.parts, incidents.DETECTOR.tag: timeline})


def _profiled(model: Model, sample: pa.RecordBatch, seed: int) -> Model:
    rows = sample.take(np.random.default_rng(seed).permutation(len(sample))[:PROFILED_ROWS])
    used = {column for method in model.methods for column in model.uses(method)}
    findings = Auditor(by_method(model), rows.schema.names).find(rows)
    profiles = profile_columns(Batch(rows, model.columns), used, findings)
    timeline = model.part(Timeline)
    growths = growth_of(Batch(sample, model.columns), timeline.layout.axis.column if timeline else None)
    return replace(model, profiles=tuple(replace(each, growth=growths[each.scale.column]) for each in profiles))
