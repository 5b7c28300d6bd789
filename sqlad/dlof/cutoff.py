"""Where ordinary scores end, from the scores of a sample that may hold outliers."""

import math

import numpy as np

from sqlad.arrays import Floats

FEWEST_ROWS = 16
"""Fewer rows say nothing about a tail."""
MOST_ROWS = 8_192
_MOST_COPIES = 100
_STEPS = 8
_TOP_SHARE = 0.01
_FEWEST_IN_TOP = 16


def cutoff(scores: Floats, chance: float, lowest: float) -> float:
    """The score that an ordinary row passes with the given chance, if the tail is exponential. Typical scores are 1.

    The first estimate comes from the body, which outliers cannot move. It then climbs for as long as the scores below
    it show a longer tail, so it follows a tail that thins out gradually and stops at a gap.
    """
    # Copies are capped, or a mostly-zero column would have no tail.
    distinct, copies = np.unique(scores[~np.isnan(scores)], return_counts=True)
    scores = np.repeat(distinct, np.minimum(copies, _MOST_COPIES))
    if not len(scores):
        return math.inf
    middle, high = scores[len(scores) // 2], scores[int(0.9 * (len(scores) - 1))]
    bar = max(lowest, middle + (high - middle) * math.log(0.5 / chance) / math.log(5))
    for _ in range(_STEPS):
        kept = scores[: np.searchsorted(scores, bar)]
        count = min(max(_FEWEST_IN_TOP, int(_TOP_SHARE * len(kept))), len(kept) // 2)
        if not count:
            break
        start = kept[-count - 1]
        higher = start + (kept[-count:] - start).mean() * math.log(count / len(kept) / chance)
        if higher <= bar:
            break
        bar = higher
    return float(bar)
