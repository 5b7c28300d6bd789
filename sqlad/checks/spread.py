"""How ordinary a value is in its column, which decides the blame when a rule over several cells is broken."""

from dataclasses import dataclass

import numpy as np

from sqlad.arrays import Floats
from sqlad.errors import require

_TAIL = np.array([0.001, 0.01, 0.05, 0.25])
_SHARES = np.concatenate([_TAIL, 1 - _TAIL[::-1]])


@dataclass(frozen=True)
class Spread:
    quantiles: tuple[float, ...]

    def __post_init__(self) -> None:
        require(len(self.quantiles) == len(_SHARES) and (np.diff(self.quantiles) >= 0).all(), "a column's quantiles")

    @classmethod
    def of(cls, numbers: Floats) -> "Spread":
        known = np.sort(numbers[np.isfinite(numbers)])
        # The last value at either end may be the very error that is to be blamed.
        at = np.round(_SHARES * (len(known) - 1)).astype(int).clip(1, len(known) - 2)
        return cls(tuple(known[at].tolist()))

    def ordinariness(self, numbers: Floats) -> Floats:
        """1 in the middle half of the column, and falling with the share of rows that lie further out."""
        edges = np.array(self.quantiles)
        below = np.append(_TAIL, 1)[np.searchsorted(edges[:4], numbers, "right").clip(1, 4) - 1]
        above = np.append(_TAIL, 1)[np.searchsorted(-edges[:3:-1], -numbers, "right").clip(1, 4) - 1]
        beyond = np.maximum(np.maximum(edges[0] - numbers, numbers - edges[-1]), 0) / ((edges[-2] - edges[1]) or 1)
        wrong_sign = (numbers < 0) & (edges[0] >= 0) | (numbers == 0) & (edges[0] > 0)
        share = 4 * np.minimum(below, above) / (1 + 10 * np.minimum(beyond, 1e6)) ** 2
        return share * np.where(wrong_sign, 0.01, 1)
