"""The dimension-wise local outlier factor, against a reference sample.

For column j, a row p and its neighbours o, with d = |p_j - o_j|:

    reach_j(p) = mean of max(radius_j(o), d)
    DLOF_j(p) = reach_j(p) * mean of density_j(o)

In the terms of Boukela et al. (2022) the radius is the k-distance, and the density is lrd = 1 / reach.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sqlad.arrays import Bools, Codes, Floats, Ints, kernel
from sqlad.caching import cached
from sqlad.detectors.dlof import neighbours
from sqlad.errors import require
from sqlad.stats.blocks import Blocks
from sqlad.stats.hashing import combine, group
from sqlad.stats.scale import LIMIT, Points

GAP = np.float32(100 * LIMIT)
"""A reference row's missing value: so far away that the row is a neighbour only of rows that lack that column too."""
_FINEST = 1e-6
"""The least radius of all, which keeps densities finite."""
_TIE_QUANTILE = 0.9
"""How fast the floor for radii rises with the share of ties. Lower flags more rows beside a tied value."""
_MOSTLY_DISTINCT = 0.9
"""Of the reference rows. Higher looks for equal rows in more views, which costs time where there are few."""
_CELL = np.complex128
"""Four floats that are copied as one: a value, its radius, its density, and 1 if it has a density."""


@dataclass(frozen=True)
class View:
    """Some columns of some reference rows. The three tables have the shape (columns, rows)."""

    columns: Ints
    """Positions among the model's features."""
    blocks: Blocks
    points: Points
    radii: Points
    densities: Points
    """0 where a row has none."""
    k: int
    large: Ints
    """Each block's large neighbourhood, in rows. Empty for the approximate search, which has only the small one."""

    def __post_init__(self) -> None:
        shape = self.points.shape
        require(self.columns.ndim == 1 and len(shape) == 2 and shape[0] == len(self.columns) > 0, "DLOF columns")
        require(shape == self.radii.shape == self.densities.shape and self.blocks.covers(shape[1]), "DLOF reference")
        require(max(self.k, self.blocks.sizes.max()) <= neighbours.MOST_ROWS, "DLOF reference size")
        require(self.k > 0 and self.large.shape in ((0,), (len(self.blocks),)), "DLOF neighbourhoods")

    @cached
    def _first_copies(self) -> Bools:
        rows = self.points.shape[1]
        first = np.zeros(rows, np.bool_)
        first[group(combine([self.blocks.ids.view(np.uint64), *(self.points + 0).view(np.int32)], rows))[1]] = True
        return first

    def leading(self, rows: int) -> "View":
        """With at most so many reference rows of each block."""
        kept = self.blocks.places < rows
        points, radii, densities = (table.compress(kept, axis=1) for table in (self.points, self.radii, self.densities))
        return replace(self, blocks=self.blocks.keep(kept), points=points, radii=radii, densities=densities)

    def neighbours(self, queries: Points, blocks: Ints) -> Codes:
        """`queries` has this view's columns, and is sorted by block."""
        reference = self.points, self.blocks.starts, self._first_copies
        if len(self.large):
            return neighbours.two_neighbourhoods(queries, blocks, *reference, self.large, self.k)
        return neighbours.nearest_of_folds(queries, blocks, *reference, self.k)

    def values(self, column: int, rows: Codes | Ints) -> Points:
        """One of this view's columns at some reference rows; NaN for a gap, and for the row -1."""
        values = np.append(self.points[column], GAP)[rows]
        return np.where(values < GAP, values, np.float32("nan"))

    def factors(self, queries: Points, blocks: Ints) -> Points:
        """NaN where the query has no value, or no neighbour that has one."""
        if not self._repeats:
            return np.multiply(*self.reach(queries, self.neighbours(queries, blocks)))
        copies, firsts = group(combine([blocks.view(np.uint64), *queries.view(np.int32)], len(blocks)))
        queries = queries.take(firsts, axis=1)
        return np.multiply(*self.reach(queries, self.neighbours(queries, blocks[firsts]))).take(copies, axis=1)

    @cached
    def _repeats(self) -> bool:
        """Whether rows are often equal in these columns, so that it pays to judge each once."""
        return bool(self._first_copies.mean() < _MOSTLY_DISTINCT)

    def reach(self, queries: Points, found: Codes) -> tuple[Points, Points]:
        """The mean reachability distance to the neighbours `found`, and their mean density."""
        reach, density, counts = np.zeros((3, *queries.shape), np.float32)
        cells = np.empty(queries.shape[1], _CELL)
        _reach(queries, found, self._cells, cells, cells.view(np.float32), reach, density, counts)
        return reach, density

    @cached
    def _cells(self) -> NDArray[np.complex128]:
        """Shape (columns, 1 + rows): the row in front stands for no neighbour."""
        parts = [self.points, self.radii, self.densities, self.densities > 0]
        return np.ascontiguousarray(np.pad(np.stack(parts, axis=2), ((0, 0), (1, 0), (0, 0)))).view(_CELL)[..., 0]


@kernel
def _reach(
    queries: Points,
    found: Codes,
    table: NDArray[np.complex128],
    cells: NDArray[np.complex128],
    parts: Points,
    reach: Points,
    density: Points,
    counts: Points,
) -> None:
    """`parts` is `cells` as floats. Fetching in a loop of its own lets the sums run on many rows at once."""
    for column in range(len(queries)):
        values, reaches, densities, present = queries[column], reach[column], density[column], counts[column]
        for rank in range(found.shape[1]):
            others, reference = found[column % len(found), rank], table[column]
            for row in range(len(cells)):
                cells[row] = reference[np.uint32(others[row] + 1)]
            for row in range(len(cells)):
                distance, radius = abs(values[row] - parts[4 * row]), parts[4 * row + 1]
                reaches[row] += parts[4 * row + 3] * (radius if distance < radius else distance)
                densities[row] += parts[4 * row + 2]
                present[row] += parts[4 * row + 3]
        for row in range(len(cells)):
            reaches[row] /= present[row]
            densities[row] /= present[row]


def local_view(
    columns: Ints, points: Points, blocks: Blocks, floors: Floats, k: int, large: Ints, tie_share: float = 0
) -> View:
    """Compare a row's density with that of its neighbours.

    Ties would make densities infinite. So no radius is less than a quantile of those above zero: `tie_share`, and
    higher the more ties there are. Where there are any, `floors`, of shape (columns, blocks), is a limit too.
    """
    present = ~np.isnan(points)
    view = View(
        columns, blocks, np.where(present, points, GAP), np.zeros_like(points), present.astype(np.float32), k, large
    )
    found = view.neighbours(points, blocks.ids)
    radii = np.zeros_like(points)
    for column, values in enumerate(points):
        radius = np.fmax.reduce(np.abs(view.values(column, found[column % len(found)]) - values), initial=0)
        tied = blocks.count((radius == 0) & present[column]) / np.maximum(blocks.count(present[column]), 1)
        untied = blocks.quantile(np.where(radius > 0, radius, np.nan), np.maximum(tie_share, _TIE_QUANTILE * tied))
        radii[column] = np.fmax(radius, np.fmax(np.fmax(floors[column] * (tied > 0), untied), _FINEST)[blocks.ids])
    reach, _ = replace(view, radii=radii).reach(points, found)
    return replace(view, radii=radii, densities=np.nan_to_num(1 / reach))


def mean_factor(factors: Points | Floats) -> Floats:
    """For each row, over the columns that it has; NaN if it has none."""
    means = sum(factors[1:], start=factors[0].astype(np.float64)) / len(factors)
    if len(gappy := np.flatnonzero(np.isnan(means))):
        some = factors[:, gappy]
        counts = (~np.isnan(some)).sum(axis=0)
        means[gappy] = sum(np.nan_to_num(some).astype(np.float64)) / np.where(counts > 0, counts, np.nan)
    return means
