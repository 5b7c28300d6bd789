"""Where ordinary scores end, from the scores of a sample that may hold outliers."""

import math

import numpy as np

from sqlad.arrays import Floats

FEWEST_ROWS = 16
"""Fewer rows say nothing about a tail."""
MOST_ROWS = 8_192
_FALSE_ALARMS = 0.3
_MOST_COPIES = 100
_STEPS = 5
_TOPS = ((0.01, 30), (0.03, 90))
"""The highest scores that a tail is fitted to: their share, and their least number."""


def cutoff(scores: Floats, lowest: float, views: int = 1) -> float:
    """The score that ordinary rows pass in about one sample of three, over so many views, if the tail is exponential.

    The first estimate comes from the body, which outliers cannot move. Each later one comes from the highest scores
    below the last, so it follows a tail that thins out gradually and stops at a gap.
    """
    # Copies are capped, or a mostly-zero column would have no tail.
    distinct, copies = np.unique(scores[~np.isnan(scores)], return_counts=True)
    if copies.sum() <= FEWEST_ROWS:
        return math.inf
    scores = np.repeat(distinct, np.minimum(copies, _MOST_COPIES))
    bar = max(lowest, _extrapolate(scores, len(scores) // 2, 0.8, views))
    for _ in range(_STEPS):
        kept = scores[: np.searchsorted(scores, bar, side="right")]
        counts = {min(max(fewest, int(share * len(kept))), len(kept) // 2) for share, fewest in _TOPS}
        bar = max(lowest, *(_extrapolate(kept, count, 0.75, views) for count in counts))
    return float(bar)


def _extrapolate(ordered: Floats, count: int, share: float, views: int) -> float:
    """From the `count` highest scores, by how far the lower `share` of them reach."""
    top = ordered[-count - 1 :]
    scale = (top[int(share * count)] - top[0]) / -math.log1p(-share)
    return top[0] + scale * math.log(max(count, 1) * views / _FALSE_ALARMS)
