"""Runs of periods in which a statistic has left its usual range.

With m the median of the latest ordinary periods and s their robust deviation, a run at the level x counts if
  |x - m| is a large effect,   |x - m| > z * sqrt(s^2 + sampling variance),   and the series does not often go so far.
It ends where the series is nearer to m than to x again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sqlad.arrays import Bools, Floats, Ints
from sqlad.detectors.incidents.span import Span

FEWEST_ROWS = 10
"""Behind any share or mean. Fewer find incidents in smaller segments, and many that are chance."""
PAST = 56
"""The ordinary periods that show a statistic's range. More know rarer swings, and follow a trend more slowly."""
NORMAL_MAD = 1.48
"""A normal distribution's standard deviation over its median deviation."""
_LATEST = 14
"""The periods that give the usual level. Fewer follow a trend sooner, and chance too."""
_AS_FAR = 0.7
"""A period that goes this part of the way shows that the series can. Lower excuses more."""
_LEAST_PRESENT = 0.4
"""The share of periods in which a segment must have enough rows. Lower judges thinner ones, with more alarms."""
_NEARBY = 120
"""The periods on either side in which like episodes are counted."""
_MILD_EPISODES, _GROSS_EPISODES = 2, 4
"""So many others make a run the series' habit. More report habits, and fewer miss a fault that keeps coming back."""


@dataclass(frozen=True)
class Test:
    least: float
    """The smallest effect that counts. Lower finds subtler faults, and more real change."""
    gross: float
    """From this effect, a few like episodes are no excuse."""
    deviations: float
    """The z above."""
    is_share: bool = False
    both_ways: bool = False


class Run(NamedTuple):
    series: int
    start: int
    end: int
    lasts: bool
    level: float
    usual: float
    rows: float
    deviations: float = np.inf


def runs_in(span: Span, statistics: Floats, weights: Floats, test: Test) -> Iterator[Run]:
    """Both arrays have the shape (periods, series). `weights` are the rows behind each figure, and NaN is no figure."""
    active = span.rows > 0
    if not active.any():
        return
    lower, typical, upper = np.quantile(weights[active], [0.25, 0.5, 0.75], axis=0)
    is_filled = (typical >= FEWEST_ROWS / 2) | ((lower == upper) & (lower > 0))
    fewest = np.where(is_filled, np.minimum(FEWEST_ROWS, typical / 2), FEWEST_ROWS)
    valid = (weights >= fewest) & np.isfinite(statistics)
    reach = np.where(valid, statistics, -np.inf).max(axis=0) - np.where(valid, statistics, np.inf).min(axis=0)
    cycle = span.layout.axis.period.cycle
    # A segment that is seldom there, such as a weekday, has no level to leave.
    is_present = valid.sum(axis=0) >= _LEAST_PRESENT * (np.cumsum(valid[active], axis=0) > 0).sum(axis=0)
    for series in np.flatnonzero((reach >= test.least) & is_present & valid[span.first :].any(axis=0)).tolist():
        places = np.flatnonzero(valid[:, series])
        if span.first and not _stands_out(statistics[places, series], int((places < span.first).sum()), test):
            continue
        for start, end, *figures in _scan(statistics[places, series], weights[places, series], test, cycle):
            lasts = end == len(places) and places[-1] >= np.flatnonzero(active)[-cycle:][0]
            stop = np.flatnonzero(active)[-1] if lasts and places[-1] >= span.first else places[end - 1]
            yield Run(series, int(places[start]), int(stop) + 1, bool(lasts), *figures)


def _stands_out(values: Floats, first: int, test: Test) -> bool:
    """Whether a load's values, from `first` on, are far enough from some earlier level to be part of a run."""
    levels = np.sort(values[: first - first % 7].reshape(-1, 7))[:, 3]
    rise, fall = values[first:].max() - levels.min(initial=np.inf), levels.max(initial=-np.inf) - values[first:].min()
    return not len(levels) or max(rise, fall * test.both_ways) >= test.least / 2


def _scan(values: Floats, weights: Floats, test: Test, cycle: int) -> Iterator[tuple[Any, ...]]:
    steps = np.diff(values)
    # A run begins with a step, so only the steps that stand out are looked at.
    least_step = max(test.least / 2, 1.5 * np.sort(np.abs(steps))[3 * (len(steps) - 1) // 4])
    ordinary, latest = np.ones(len(values), np.bool_), range(0)
    for start in (np.flatnonzero((np.abs(steps) if test.both_ways else steps) >= least_step) + 1).tolist():
        # Within a long run, its own periods are the ordinary ones.
        past = np.arange(latest.start, start) if start in latest else ordinary[:start].nonzero()[0]
        if len(past) < (2 * _LATEST if start in latest else cycle):
            continue
        past = past[-PAST:]
        usual = median(values[past[-_LATEST:]])
        sign = -1 if test.both_ways and values[start] < usual else 1
        step = sign * (values[start] - usual)
        if step < test.least / 2 or step < (sign * (values[past] - usual)).max():
            continue
        excess = sign * (values - usual)
        end = _end(excess, start, excess[start])
        end = _end(excess, start, median(excess[start:end]))
        level, rows = float(np.average(excess[start:end], weights=weights[start:end])), weights[start:end].sum()
        spread = NORMAL_MAD * median(np.abs(values[past] - median(values[past])))
        variance = spread**2 * max(1, median(weights[past]) * (end - start) / rows) * (1 + cycle / len(past))
        if test.is_share:
            variance = (variance + max(usual * (1 - usual), 1 / rows) * (end - start) / rows) / min(end - start, 4)
        is_large = level >= max(test.least, test.deviations * np.sqrt(variance))
        if is_large and not _is_habit(excess >= _AS_FAR * level, past, range(start, end), level >= test.gross):
            ordinary[start:end], latest = False, range(start, end)
            yield start, end, usual + sign * level, usual, float(rows), level / max(np.sqrt(variance), 1e-9)


def _end(excess: Floats, start: int, level: float) -> int:
    """At a period that is plainly ordinary, or at two that are nearer to that than to the level."""
    later = excess[start + 1 :]
    nearer = np.append(later < level / 2, True)
    return start + 1 + int(np.argmax(np.append((later < level / 4) | (nearer[:-1] & nearer[1:]), True)))


def _is_habit(as_far: Bools, past: Ints, run: range, is_gross: bool) -> bool:
    sides = as_far[max(run.start - _NEARBY, 0) : run.start], as_far[run.stop : run.stop + _NEARBY]
    episodes = sum(len(stretches(side)) for side in sides)
    return bool(as_far[past].any()) or episodes >= (_GROSS_EPISODES if is_gross else _MILD_EPISODES)


def stretches(marked: Bools) -> list[list[int]]:
    """The start and end of each.

    >>> stretches(np.array([True, False, True, True]))
    [[0, 1], [2, 4]]
    """
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).tolist()


def median(values: Floats) -> float:
    """NumPy's takes ten times as long for so few."""
    ascending = np.sort(values)
    return float(ascending[len(values) // 2] + ascending[(len(values) - 1) // 2]) / 2


def surprise_of_none(expected: Floats, dispersion: float | Floats) -> Floats:
    """-log P(0) for a negative binomial count with this mean, whose variance is `dispersion` times that."""
    extra = np.where(np.abs(dispersion - 1.0) < 1e-6, 1e-6, dispersion - 1.0)
    return expected * np.log1p(extra) / extra
