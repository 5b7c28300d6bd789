"""Robust scale: a spread that errors cannot inflate much, and columns put on one scale so that units do not matter.

The spread is a winsorized mean deviation (Huber, 1981): 1.25 * mean(min(|d|, c * the q-quantile of |d|)) over
deviations d from the median. Unlike the median deviation, it is not zero where half of the values are equal.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqlad.arrays import Floats, Ints
from sqlad.errors import require
from sqlad.stats.blocks import Blocks

Points = NDArray[np.float32]
"""Scaled values, of shape (columns, rows)."""

LIMIT = 1e6
"""No scaled value lies further out, so that scores are finite."""
_NORMAL_SPREAD = 1.25
"""A normal distribution's standard deviation over its mean deviation."""
_FEWEST_VALUES = 8
"""A block with fewer takes the scale of all rows. Lower follows small blocks, and their chance."""
_FIXED_SPREAD = 0.1
"""The spread of a value that hardly ever varies, as a share of it. Lower flags smaller changes."""
_FIXED_SHARE = 0.1
"""How many rows may differ for each that holds such a value. Higher takes more columns for fixed."""
_WILD = 0.95, 3
"""The q and c of a column's scale. Lower resists more errors, and stretches long tails further."""
_HUGE = 1e150  # its square is finite


@dataclass(frozen=True)
class Scaling:
    """`centres` and `spreads` have the shape (columns, blocks), and a column without values has the centre NaN."""

    centres: Floats
    spreads: Floats
    compressed: bool
    """Through asinh: linear near the centre and logarithmic in the tails, which money and durations need."""

    def __post_init__(self) -> None:
        require(self.centres.ndim == 2 and self.centres.shape == self.spreads.shape, "DLOF scaling")
        require(not (self.spreads <= 0).any(), "DLOF spreads")

    def of_columns(self, columns: Ints) -> "Scaling":
        return Scaling(self.centres[columns], self.spreads[columns], self.compressed)

    def apply(self, numbers: Floats, blocks: Ints) -> Points:
        at = blocks if self.centres.shape[1] > 1 else slice(None)
        with np.errstate(over="ignore"):
            points = ((numbers - self.centres[:, at]) / self.spreads[:, at]).astype(np.float32, order="C")
        if self.compressed:
            np.arcsinh(points, out=points)
        return np.clip(points, -LIMIT, LIMIT, out=points)

    def undo(self, points: np.ndarray, column: int, blocks: Ints) -> Floats:
        points = points.astype(np.float64)
        linear = np.sinh(np.clip(points, -100, 100)) if self.compressed else points
        return linear * self.spreads[column, blocks] + self.centres[column, blocks]


def finite(numbers: Floats) -> Floats:
    """What can be learned from: NaN in place of infinity."""
    return np.where(np.abs(numbers) < _HUGE, numbers, np.nan)


def robust_spread(deviations: Floats, blocks: Blocks, share: float, factor: float) -> Floats:
    """For each block. `share` and `factor` are q and c above, and NaN is skipped."""
    sizes = np.abs(deviations)
    return _NORMAL_SPREAD * blocks.mean(np.minimum(sizes, factor * blocks.quantile(sizes, share)[blocks.ids]))


def z_scores(numbers: Floats, blocks: Blocks) -> Scaling:
    return _fit(numbers, blocks, _mean_and_deviation, compressed=False)


def robust_scaling(numbers: Floats, blocks: Blocks) -> Scaling:
    return _fit(numbers, blocks, _median_and_deviation, compressed=True)


def _fit(numbers: Floats, blocks: Blocks, estimate: Callable[..., tuple[Floats, Floats]], compressed: bool) -> Scaling:
    """`numbers` has the shape (columns, rows). A block with few values of a column takes the estimates of all."""
    fitted = np.empty((2, len(numbers), len(blocks)))
    for values, centres, spreads in zip(numbers, *fitted, strict=True):
        centres[:], spreads[:] = estimate(values, blocks)
        if len(blocks) > 1 and (thin := blocks.count(~np.isnan(values)) < _FEWEST_VALUES).any():
            centres[thin], spreads[thin] = estimate(values, Blocks.of_sizes([len(values)]))
        constant = spreads <= 1e-12 * np.abs(centres)
        spreads[constant] = _FIXED_SPREAD * np.abs(centres[constant])
        known = spreads > 0
        spreads[~known] = np.median(spreads[known]) if known.any() else 1
    return Scaling(fitted[0], fitted[1], compressed)


def _mean_and_deviation(values: Floats, blocks: Blocks) -> tuple[Floats, Floats]:
    centres = blocks.mean(values)
    return centres, np.sqrt(blocks.mean((values - centres[blocks.ids]) ** 2))


def _median_and_deviation(values: Floats, blocks: Blocks) -> tuple[Floats, Floats]:
    """Rows at the median are left out, or any value of a mostly-zero column would be far away. Wild ones are capped."""
    centres = blocks.quantile(values, 0.5)
    deviations = np.abs(values - centres[blocks.ids])
    # A value that is as good as fixed, such as a list price, may have no other deviations than its errors.
    fixed = (blocks.count(deviations > 0) <= _FIXED_SHARE * blocks.count(deviations == 0)) & (centres != 0)
    spreads = robust_spread(np.where(deviations > 0, deviations, np.nan), blocks, *_WILD)
    return centres, np.where(fixed, np.fmin(spreads, _FIXED_SPREAD * np.abs(centres)), spreads)
