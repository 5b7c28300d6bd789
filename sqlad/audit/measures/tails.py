"""The odds that a value is wrong, from how many spreads it lies from its centre.

Distances are on the scale asinh(spreads), which is logarithmic in the tails. Two kinds of error are weighed:

- A wild value lies past the fence, which DLOF's cut-off puts beyond what a table of this size holds by chance.
- A misplaced value is an ordinary one from another row. Where a context is sharp, the table shows how many it holds.
"""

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
NEAREST_FENCE = float(np.arcsinh(6))
_STEEPNESS = 5
_CROWD_SHARE, _CROWD_ROWS, _CROWD_WIDTH = 0.001, 6, 0.4
_WIDEST_MARGIN = 1.5
_FEWEST_OF_A_KIND = 3
_GROSS = float(np.log10(3.5))
"""A discount or a surcharge changes a value by less."""
_GROSS_DISTANCE = float(np.arcsinh(12))
_MOST_GROSS, _MOST_SLIPS = 0.025, 0.05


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
    powers: Floats
    """log10 of each value over its typical one; 0 where their signs differ."""
    narrow: bool
    """They have a context or a short tail, so that a second hump at many times the typical value is unlikely."""


def fit_odds(rows: Observed, chances: float) -> Floats:
    """`Tails.odds`. `chances` is how many such samples the whole audit amounts to, over all its tails."""
    below, above = fit_misplaced(rows.distances, rows.decoys, rows.places)
    mirrored = rows._replace(distances=-rows.distances, decoys=-rows.decoys)
    return np.stack([_odds_above(mirrored, below, chances), _odds_above(rows, above, chances)])


def wild_odds(fence: float) -> Floats:
    return np.minimum(BAR * np.exp(_STEEPNESS * (GRID - fence)), MOST_ODDS)


def _odds_above(rows: Observed, misplaced: Misplaced, chances: float) -> Floats:
    fence = _fence(rows, chances)
    odds = np.maximum.accumulate(np.maximum(wild_odds(fence), np.minimum(misplaced.odds, MOST_ODDS)))
    if (real := _last_real(rows, odds, misplaced)) > 0:
        nearby = rows.distances[np.abs(rows.distances - real) < 2 * _CROWD_WIDTH]
        return wild_odds(max(fence, min(cutoff(nearby, real + _CROWD_WIDTH, chances), real + _WIDEST_MARGIN)))
    return odds


def _fence(rows: Observed, chances: float) -> float:
    fence = cutoff(rows.distances, NEAREST_FENCE, chances)
    if np.isinf(fence):
        return fence
    # A lumpy tail can put the fitted fence absurdly far from any row, and one that ends in ties right on them.
    last = np.sort(rows.distances[rows.distances <= fence + STEP])[-_FEWEST_OF_A_KIND]
    fence = max(np.clip(fence, last + 0.3, last + 1 + np.log(chances) / 4), NEAREST_FENCE)
    # A context that hardly any decoy breaks does not tell against a value that other rows hold.
    if rows.places.any() and np.mean(np.abs(rows.decoys) > fence) < SHARP / 2:
        return max(fence, np.quantile(rows.decoys, 0.99))
    return fence


def _last_real(rows: Observed, odds: Floats, misplaced: Misplaced) -> float:
    """If doubted rows look like a real kind of row rather than errors, how far that kind goes; else 0."""
    start = np.interp(1, odds, GRID, right=np.inf)
    doubted = rows.distances >= start
    if doubted.sum() < _FEWEST_OF_A_KIND:
        return 0
    far = rows.distances[doubted]
    if rows.places.any() and not misplaced.rows.any():
        # A context that shows up few decoys is too blunt to tell against values that are ordinary elsewhere.
        blunt = np.mean(np.abs(rows.decoys) > start) < SHARP and np.median(far) <= np.quantile(rows.decoys, 0.995)
        doubted = doubted & ~_slips(rows, doubted, least_power=2)
        if doubted.any() and (blunt or bunched(rows.places[doubted], rows.places)):
            return rows.distances[doubted].max()
    gross = doubted & (np.abs(rows.powers) > _GROSS) & (rows.distances > _GROSS_DISTANCE)
    errors = gross if rows.narrow and gross.mean() <= _MOST_GROSS else _slips(rows, doubted, least_power=1)
    fewest = max(_CROWD_ROWS, _CROWD_SHARE * len(doubted))
    return _last_crowd(rows.distances[doubted & ~errors], misplaced.rows, fewest)


def _slips(rows: Observed, doubted: Bools, least_power: int) -> Bools:
    """Values that are off by a power of ten, as cents for dollars are."""
    whole = np.round(rows.powers)
    slips = doubted & (np.abs(whole) >= least_power) & (np.abs(rows.powers - whole) < 0.2)
    # Scattered values lie near some power of ten two times in five.
    stand_out = slips.sum() >= 0.6 * np.sum(doubted & (np.abs(whole) >= least_power))
    return slips & (stand_out and slips.mean() <= _MOST_SLIPS)


def _last_crowd(doubted: Floats, misplaced: Floats, fewest: float) -> float:
    """Errors fall anywhere. Many rows at one distance are a kind of their own, such as sales at half price."""
    doubted = np.sort(doubted)
    near = np.arange(1, len(doubted) + 1) - np.searchsorted(doubted, doubted - _CROWD_WIDTH)
    expected = np.interp(doubted, GRID, np.convolve(misplaced, np.ones(round(_CROWD_WIDTH / STEP)))[: len(GRID)])
    crowded = np.flatnonzero(near >= fewest + 3 * expected)
    if not len(crowded):
        return 0
    stragglers = doubted[crowded[-1] :]
    return float(stragglers[np.argmax(np.diff(stragglers, append=np.inf) > 2 * _CROWD_WIDTH)])
