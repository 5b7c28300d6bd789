"""Search a source's periods for incidents, and give each its line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import cast

import numpy as np

from sqlad.arrays import Floats
from sqlad.columns.column import Column
from sqlad.detectors.incidents.axis import EPOCH, moment
from sqlad.detectors.incidents.causes import ABSENT, causes
from sqlad.detectors.incidents.counts import LOG_UNIT, Counts
from sqlad.detectors.incidents.incident import Incident, Series, Sign, listing
from sqlad.detectors.incidents.prices import price_signs
from sqlad.detectors.incidents.runs import FEWEST_ROWS
from sqlad.detectors.incidents.segments import segment_signs
from sqlad.detectors.incidents.span import Span, span_of
from sqlad.detectors.incidents.timeline import Timeline
from sqlad.detectors.incidents.values import value_signs
from sqlad.detectors.incidents.volume import volume_signs
from sqlad.findings.problem import IncidentKind as Kind
from sqlad.findings.problem import Problem

_LEARNED_IN = {Kind.CHANGED: 1, Kind.STOPPED: 7, Kind.FEW_ROWS: 7}
"""What may be meant is no problem once a model has seen so many periods of it. Fewer let retraining hide a fault."""
_MOST_LISTED = 200
"""The values in a condition. More would not be read."""
_SCORE = 0.99
_COMPARED_PERIODS = 35
"""A load that is like one of so many latest periods has not drifted. More excuse an older state of things."""
_MARGIN = 0.03
"""Of a share or a logarithm, beyond the range of those periods. More excuses a small step."""


@dataclass(frozen=True)
class Review:
    """What time shows of a source. Columns are given by position."""

    incidents: Sequence[Incident] = ()
    judged: frozenset[int] = frozenset()
    """The columns whose gaps had enough periods to be compared with."""
    familiar: frozenset[int] = frozenset()
    """Those that are as they were in some recent period."""
    knows_what_is_due: bool = False
    time: str | None = None
    """The name of the time axis."""


def review(
    timeline: Timeline, columns: Sequence[Column], load: Counts | None = None, as_of: datetime | None = None
) -> Review:
    """Of a `load`, or without one, of the rows that the timeline was counted on."""
    if load or as_of:
        return _review(timeline, columns, load, as_of)
    # Learning asks for it, and then the audit of the same rows does.
    if "review" not in timeline.derived:
        timeline.derived["review"] = _review(timeline, columns, None, None)
    return cast(Review, timeline.derived["review"])


def _review(timeline: Timeline, columns: Sequence[Column], load: Counts | None, as_of: datetime | None) -> Review:
    layout = timeline.layout
    if as_of and as_of.tzinfo:
        as_of = (as_of.astimezone(UTC) if layout.axis.is_zoned else as_of).replace(tzinfo=None)
    own, history = load or timeline.counts, timeline.counts if load else None
    span = span_of(layout, columns, own, history, (as_of - EPOCH).total_seconds() if as_of else None)
    if not span or layout.axis.column in own.absent:
        return Review()
    usual, signs = volume_signs(span)
    signs += [*value_signs(span, usual), *segment_signs(span, usual), *price_signs(span)]
    signs = [sign for sign in signs if _is_shown(span, sign) and not _is_pending(span, sign)]
    incidents = [_incident(span, sign) for sign in causes(signs) if sign.rows[_own(span, sign)].sum() >= 0.5]
    has_past = np.count_nonzero(span.rows[: span.first]) >= layout.axis.period.cycle
    judged = {*(layout.watched if has_past or not span.first else ()), *dict(layout.pending)}
    knows = bool(np.isfinite(usual[-1]) or span.rows[-1])
    return Review(incidents, frozenset(judged), frozenset(_familiar(span)), knows, columns[layout.axis.column].name)


def _own(span: Span, sign: Sign) -> slice:
    return slice(max(sign.start, span.first), sign.end)


def _is_shown(span: Span, sign: Sign) -> bool:
    named = {*sign.columns, *(at for match in (sign.segment, sign.cells) if match for at in match.columns)}
    return named.isdisjoint(span.own.absent)


def _is_pending(span: Span, sign: Sign) -> bool:
    """Whether it is only that the newest rows of the source, or of the history, were not complete yet."""
    lag = dict(span.layout.pending).get(sign.columns[0])
    if lag is None or sign.kind not in (Kind.GAPS, Kind.STOPPED, Kind.RENAMED):
        return False
    return any(edge - lag <= sign.start <= edge <= sign.end + 1 for edge in (span.first, len(span)))


def _incident(span: Span, sign: Sign) -> Incident:
    axis, columns, numbers = span.layout.axis, span.columns, span.periods.numbers
    start, last, end = axis.period.start([numbers[sign.start], numbers[sign.end - 1], numbers[sign.end - 1] + 1])
    is_settled = sign.end - sign.start > axis.period.settled
    is_learned = span.first - sign.start >= _LEARNED_IN.get(sign.kind, np.inf)
    is_accustomed = is_settled and sign.kind is not Kind.NO_ROWS and (span.first or sign.kind in _LEARNED_IN)
    is_old = not sign.lasts and numbers[-1] - numbers[sign.end - 1] > axis.period.recent

    rows = round(sign.rows[_own(span, sign)].sum())
    where = None if sign.kind in ABSENT else tuple(filter(None, (sign.segment, sign.cells)))
    condition = None
    if where is not None and all(len(match.cells) <= _MOST_LISTED for match in where):
        own_start = axis.period.start(numbers[_own(span, sign)][0]).item()
        condition = " AND ".join([axis.between(columns[axis.column], own_start, end), *(m.sql(columns) for m in where)])

    when = f"since {axis.spell(start)}" if sign.lasts else f"from {axis.spell(start)} to {axis.spell(last)}"
    if not sign.lasts and start == last:
        when = f"{'on' if axis.period == 'day' else f'in the {axis.period} from'} {axis.spell(start)}"
    count = f"{rows:,} row{'s' * (rows != 1)}" if where is not None else f"about {rows:,} too few"
    problem = Problem(
        columns[sign.columns[0]].name, sign.kind, sign.observed, sign.suggested, rows,
        f"{when}, {_claim(span, sign)} ({count})", None if is_old or is_learned or is_accustomed else _SCORE,
        condition, moment(start), None if sign.lasts else moment(end),
    )  # fmt: skip
    name, observed, usual = sign.series
    series = Series(name, axis.period.start(numbers).astype("datetime64[s]").tolist(), observed, usual)
    return Incident(problem, series, axis, sign.columns, start, end, where, is_settled or is_learned)


def _claim(span: Span, sign: Sign) -> str:
    claim, are_several = sign.claim, len(sign.columns) > 1
    if sign.kind not in (Kind.RENAMED, Kind.CHANGED):  # Those quote the table's own text.
        where = f" where {sign.segment.words(span.columns)}" if sign.segment else ""
        claim = claim.replace("{its}", "their" if are_several else "its").replace("{where}", where)
    if sign.kind is Kind.STOPPED or sign.columns == (span.layout.axis.column,):
        return claim
    return f"{listing([span.columns[at].name for at in sign.columns])} {'are' if are_several else 'is'} {claim}"


def _familiar(span: Span) -> Iterator[int]:
    """The columns whose gaps, common values and size all lie within the range of the history's latest periods."""
    layout, periods, own = span.layout, span.periods, slice(span.first, None)
    latest = np.flatnonzero(span.rows[: span.first] >= FEWEST_ROWS)[-_COMPARED_PERIODS:]
    # A load of several periods varies less than one does, so it is compared with as many in a row.
    length = min(int(np.count_nonzero(span.rows[own])), layout.axis.period.cycle, len(latest))
    if not length:
        return
    windows = np.lib.stride_tricks.sliding_window_view(latest, length)

    @np.errstate(all="ignore")
    def are_within(sums: Floats, weights: Floats) -> bool:
        now, then = (
            sums[own].sum(axis=0) / weights[own].sum(),
            sums[windows].sum(axis=1).T / weights[windows].sum(axis=1),
        )
        return not np.any((now < np.fmin.reduce(then.T) - _MARGIN) | (now > np.fmax.reduce(then.T) + _MARGIN))

    for at, column in enumerate(layout.watched):
        is_familiar = are_within(periods.gaps[:, 0, at], span.rows)
        if column in layout.categories:
            common = periods.rows[:, layout.categories[column][1][:-1]]
            is_familiar &= are_within(np.column_stack([common, common.sum(axis=1)]), span.rows)
        if column in layout.measures:
            weights, logs = periods.sizes[:, 0, layout.measures.index(column)].T
            is_familiar &= are_within(logs * LOG_UNIT, weights)
        if is_familiar:
            yield column
