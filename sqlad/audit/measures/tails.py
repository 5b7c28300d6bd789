"""The odds that a value is wrong, from how many spreads it lies from its centre.

Distances are on the scale asinh(spreads), which is logarithmic in the tails. Two kinds of error are weighed:

- A wild value lies past the fence, which DLOF's cut-off puts beyond what a table of this size holds by chance.
- A misplaced value is an ordinary one from another row. Where a context is sharp, the table shows how many it holds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Floats, Ints
from sqlad.audit.measures.misplaced import GRID, SHARP, STEP, Misplaced, bunched, fit_misplaced
from sqlad.dlof.cutoff import cutoff
from sqlad.errors import require
from sqlad.findings.blame import BAR

MOST_ODDS = 100.0
LEAST_ODDS = 0.2
_NEAREST_FENCE = float(np.arcsinh(6))
_STEEPNESS = 5
_CROWD_SHARE, _CROWD_ROWS, _CROWD_WIDTH = 0.001, 6, 0.4
_WIDEST_MARGIN = 1.5
_FEWEST_OF_A_KIND = 3
_MOST_SLIPS = 0.05


@dataclass(frozen=True)
class Tails:
    odds: Floats
    """Below and above the centre, at each distance of `GRID`."""
    usual: tuple[float, ...]
    """In spreads: nine rows in ten lie between these."""

    def __post_init__(self) -> None:
        require(self.odds.shape == (2, len(GRID)) and len(self.usual) == 2, "a measure's tails")
        require(((self.odds >= 0) & (self.odds <= MOST_ODDS)).all(), "a measure's odds")

    def limits(self) -> tuple[float, float]:
        """In spreads: nothing between these is doubted."""
        below, above = np.sinh(np.append(GRID, np.inf)[np.maximum((self.odds < LEAST_ODDS).sum(axis=1) - 1, 0)])
        return -below, above

    def odds_at(self, spreads: Floats) -> Floats:
        """0 for NaN."""
        return np.nan_to_num(
            np.interp(np.arcsinh(spreads), np.append(-GRID[::-1], GRID), np.append(self.odds[0, ::-1], self.odds[1]))
        )


class Observed(NamedTuple):
    """The rows of a sample that one expectation can judge."""

    distances: Floats
    decoys: Floats
    """The distances that they would have with the values of other rows."""
    places: Ints
    """The part of the context that each is in."""
    slips: Bools
    """Those that are off by a power of ten."""
    form_a_class: Callable[[Bools], bool]


def fit_odds(rows: Observed, chances: float) -> Floats:
    """`Tails.odds`. `chances` is how many such samples the whole audit amounts to, over all its tails."""
    below, above = fit_misplaced(rows.distances, rows.decoys, rows.places)
    mirrored = rows._replace(distances=-rows.distances, decoys=-rows.decoys)
    return np.stack([_odds_above(mirrored, below, chances), _odds_above(rows, above, chances)])


def _odds_above(rows: Observed, misplaced: Misplaced, chances: float) -> Floats:
    fence = cutoff(rows.distances, _NEAREST_FENCE, chances)
    odds = np.maximum.accumulate(np.maximum(_wild_odds(fence), misplaced.odds))
    if (real := _last_real(rows, np.interp(rows.distances, GRID, odds) >= 1, misplaced)) > 0:
        further = cutoff(rows.distances[rows.distances > real - 2 * _CROWD_WIDTH], real + _CROWD_WIDTH, chances)
        odds = _wild_odds(max(fence, min(further, real + _WIDEST_MARGIN)))
    return np.minimum(odds, MOST_ODDS)


def _wild_odds(fence: float) -> Floats:
    return BAR * np.exp(_STEEPNESS * (GRID - fence))


def _last_real(rows: Observed, doubted: Bools, misplaced: Misplaced) -> float:
    """If the doubted rows look like a real kind of row rather than errors, how far that kind goes; else 0."""
    far = rows.distances[doubted]
    if len(far) < _FEWEST_OF_A_KIND:
        return 0
    if rows.form_a_class(doubted):
        return far.max()
    if 0.7 * len(far) <= rows.slips[doubted].sum() <= _MOST_SLIPS * len(rows.distances):
        return 0
    crowd = _last_crowd(far, misplaced.rows, max(_CROWD_ROWS, _CROWD_SHARE * len(rows.distances)))
    if misplaced.rows.any() or not rows.places.any():
        return crowd
    # Where few decoys get as far, the context is too blunt to tell against values that are ordinary elsewhere.
    ordinary = far[far <= rows.decoys.max()]
    blunt = len(ordinary) >= _FEWEST_OF_A_KIND and np.mean(np.abs(rows.decoys) > far.min()) < SHARP
    return max(crowd, ordinary.max(initial=0)) if blunt or bunched(rows.places[doubted], rows.places) else crowd


def _last_crowd(doubted: Floats, misplaced: Floats, fewest: float) -> float:
    """Errors fall anywhere. Many rows at one distance are a kind of their own, such as sales at half price."""
    doubted = np.sort(doubted)
    near = np.arange(1, len(doubted) + 1) - np.searchsorted(doubted, doubted - _CROWD_WIDTH)
    expected = np.interp(doubted, GRID, np.convolve(misplaced, np.ones(round(_CROWD_WIDTH / STEP)))[: len(GRID)])
    return float(doubted[near >= fewest + 3 * expected].max(initial=0))
