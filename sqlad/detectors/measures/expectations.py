"""What a measure should be, give or take: overall, in a segment of some categories, or for another measure's value.

A centre is a median and a spread is `robust_spread`, both on the scale of the measure's `Transform`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from sqlad.arrays import Floats, Ints
from sqlad.columns.batch import Batch
from sqlad.columns.segments import Segments, column_of
from sqlad.detectors.measures.contexts import FEWEST_IN_SEGMENT
from sqlad.detectors.measures.transform import Transform
from sqlad.errors import require
from sqlad.stats.blocks import Blocks
from sqlad.stats.scale import robust_spread

Values = Callable[[int], Floats]
"""A measure's values in its `Transform`, by its column."""

_ERRORS_CAPPED = 0.8, 2.5
"""The quantile and factor of `robust_spread`: errors in a fifth of the rows do little. Lower narrows long tails."""
_POOLED_ROWS, _DOUBT_ROWS = 10, 4
"""The weight of the usual spread in a segment's, and the rows at which a spread is doubled. Lower trusts few rows."""
_MOST_BINS, _FEWEST_IN_BIN, _FEWEST_KNOTS = 32, 12, 3
"""Of a curve. More and smaller bins follow sharper bends, and more noise."""


@dataclass(frozen=True)
class Expectation:
    """A centre and a spread for each segment, for each knot of the partner's values, or one of each for all rows."""

    centres: Floats
    spreads: Floats
    segments: Segments | None = None
    partner: int | None = None
    knots: Floats | None = None
    exempt: Segments | None = None
    """Classes of row that it does not hold for, such as refunds."""

    def __post_init__(self) -> None:
        size = len(self.knots) if self.knots is not None else len(self.segments) if self.segments else 1
        require(size > 0 and self.centres.shape == self.spreads.shape == (size,), "a measure's centres")
        require((self.partner is None) == (self.knots is None), "a measure's partner")
        require(self.knots is None or (self.knots.ndim == 1 and size > 1 and self.segments is None), "a curve")
        require(not (self.spreads <= 0).any(), "a measure's spreads")

    @property
    def given(self) -> tuple[int, ...]:
        if self.segments:
            return tuple(map(column_of, self.segments.by))
        return () if self.partner is None else (self.partner,)

    @property
    def uses(self) -> tuple[int, ...]:
        return self.given + (self.exempt.by if self.exempt else ())

    def of(self, batch: Batch, values: Values) -> tuple[Floats, Floats]:
        """Each row's centre and spread. The centre is NaN where nothing is expected of a row."""
        if self.partner is not None and self.knots is not None:
            # As one complex number, so that the knots are searched once.
            both = np.interp(values(self.partner), self.knots, self.centres + 1j * self.spreads, np.nan, np.nan)
            centres, spreads = both.real, np.where(np.isnan(both.real), np.nan, both.imag)
        else:
            at = self.places(batch, values)
            centres, spreads = np.where(at < 0, np.nan, self.centres.take(at)), self.spreads.take(at)
        return np.where(self.exempt.find(batch) < 0, centres, np.nan) if self.exempt else centres, spreads

    def places(self, batch: Batch, values: Values) -> Ints:
        """Each row's segment, or its place among the knots."""
        if self.partner is not None and self.knots is not None:
            return np.searchsorted(self.knots, values(self.partner))
        return self.segments.find(batch).astype(np.int64) if self.segments else np.zeros(len(batch), np.int64)


def overall(values: Floats, transform: Transform) -> Expectation:
    blocks = Blocks.of_sizes([len(values)])
    centres = blocks.quantile(values, 0.5)
    return Expectation(centres, np.maximum(_spreads(values - centres, blocks), transform.least_spread(centres)))


def by_segment(blocks: Blocks, segments: Segments, transform: Transform, numbers: Floats) -> Iterator[Expectation]:
    values = transform.apply(numbers)
    counts = blocks.count(~np.isnan(values))
    if counts.max() < FEWEST_IN_SEGMENT:
        return
    centres = np.where(counts >= FEWEST_IN_SEGMENT, blocks.quantile(values, 0.5), np.nan)
    own = _spreads(values - centres[blocks.ids], blocks)
    # A few rows often lie close together by chance. Their spread is drawn up towards the usual one, never down.
    pooled = np.nanmedian(own[blocks.ids])
    weights = _POOLED_ROWS * np.minimum(1, 2 * _POOLED_ROWS / np.maximum(counts, 1))  # Many rows never do.
    drawn = np.sqrt((counts * own**2 + weights * pooled**2) / (counts + weights))
    spreads = np.maximum(own, drawn) * (1 + _DOUBT_ROWS / np.maximum(counts, 1))
    yield Expectation(centres, np.maximum(spreads, transform.least_spread(centres)), segments)


def by_partner(partner: int, others: Floats, transform: Transform, numbers: Floats) -> Iterator[Expectation]:
    """A line through the medians of bins of the partner's values, `others`."""
    values = transform.apply(numbers)
    both = np.flatnonzero(~np.isnan(values + others))
    both = both[np.argsort(others[both])]
    values, others = values[both], others[both]
    if len(values) < _FEWEST_KNOTS * _FEWEST_IN_BIN:
        return
    blocks = Blocks(np.append(np.unique(np.searchsorted(others, others[_bin_starts(len(values))])), len(values)))
    knots, centres = blocks.quantile(others, 0.5), blocks.quantile(values, 0.5)
    if len(knots) < _FEWEST_KNOTS:
        return
    own = _spreads(values - np.interp(others, knots, centres), blocks) * (1 + _DOUBT_ROWS / blocks.sizes)
    around = np.convolve(np.pad(own, 1, "edge"), np.ones(3) / 3, "valid")
    # A bin can be tight by chance, when one kind of row fills it.
    around = np.maximum(around, np.average(own, weights=blocks.sizes))
    spreads = np.max([own, around, transform.least_spread(centres)], axis=0)

    # The line goes on straight, and less sure, to the last values but one.
    ends, outer, inner = others[[1, -2]], [0, -1], [1, -2]
    beyond = (ends - knots[outer]) * (centres[outer] - centres[inner]) / (knots[outer] - knots[inner])
    lines = np.stack([ends, centres[outer] + beyond, spreads[outer] + np.abs(beyond) / 2])
    knots, centres, spreads = np.hstack([lines[:, :1], [knots, centres, spreads], lines[:, 1:]])
    yield Expectation(centres, spreads, partner=partner, knots=np.maximum.accumulate(knots))


def _bin_starts(rows: int) -> list[int]:
    """Bins halve towards both ends, where few rows cover a long way."""
    starts, size = [0], _FEWEST_IN_BIN
    while 2 * (starts[-1] + size) + size <= rows:
        starts.append(starts[-1] + size)
        size = max(min(2 * size, rows // _MOST_BINS), _FEWEST_IN_BIN)
    return starts + [rows - start for start in starts[:0:-1]]


def _spreads(residuals: Floats, blocks: Blocks) -> Floats:
    return robust_spread(residuals, blocks, *_ERRORS_CAPPED)
