"""The view of each column alone. Among many columns, one wild value adds little to any distance."""

from dataclasses import dataclass

import numpy as np

from sqlad.arrays import Floats
from sqlad.dlof.cutoff import cutoff
from sqlad.dlof.scaling import Points
from sqlad.errors import require

_NEAREST = float(np.arcsinh(4))


@dataclass(frozen=True)
class Fences:
    """How far below and above its centre each scaled column's ordinary values reach."""

    below: Floats
    above: Floats

    def __post_init__(self) -> None:
        require(self.below.ndim == 1 and self.below.shape == self.above.shape, "DLOF fences")
        require((self.below > 0).all() and (self.above > 0).all(), "DLOF fences")

    @classmethod
    def fit(cls, points: Points) -> "Fences":
        below, above = ([cutoff(side * column, _NEAREST, 2 * len(points)) for column in points] for side in (-1, 1))
        return cls(np.array(below), np.array(above))

    def progress(self, points: Points) -> Points:
        """0 at the centre and 1 at a fence."""
        below, above = ((1 / fence).astype(np.float32)[:, None] for fence in (-self.below, self.above))
        return np.maximum(points * below, points * above)
