"""Find a row's neighbours among the reference rows of its block.

Queries and reference are `Points`, and queries come sorted by block. A query's NaN is left out of its distances. The
result has the shape (lists, neighbours, rows), with -1 where there are too few, and holds either one list for all
columns or one for each. One exact copy of a row is not its neighbour: `first_copies` marks the one.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sqlad.arrays import Bools, Codes, Ints, inlined, kernel
from sqlad.stats.scale import Points

FEWEST_PER_FOLD = 3
"""Fewer give a small block more neighbours, which are less near."""
MOST_ROWS = 2048
"""In one block."""
_PLACE_BITS = np.uint32(MOST_ROWS - 1)
_DISTANCE_BITS = ~_PLACE_BITS
_TILE = 512
"""The queries that are searched at once, which fit the processor's cache."""
_ZERO = np.float32(0)


def nearest_of_folds(queries: Points, blocks: Ints, points: Points, starts: Ints, first_copies: Bools, k: int) -> Codes:
    """Cut each block, which is in random order, into k folds, and take the nearest row of each by Manhattan distance.

    That is close to the k nearest, and needs only a running minimum, which the processor does for many rows at once.
    """
    found = np.full((1, k, len(blocks)), -1, np.int32)
    # Arrow aligns its memory with cache lines, which makes this search a third faster.
    scratch = np.frombuffer(pa.allocate_buffer((len(points) + len(points) % 2 + 2) * _TILE * 4), np.float32)
    scratch.fill(np.nan)
    tile, best = scratch[_TILE:].reshape(-1, _TILE), scratch[:_TILE].view(np.uint32)
    _search_folds(queries, blocks, points, starts, first_copies, tile, best, found[0])
    return found


def two_neighbourhoods(
    queries: Points, blocks: Ints, points: Points, starts: Ints, first_copies: Bools, large: Ints, k: int
) -> Codes:
    """The paper's: a block's `large` nearest rows by Euclidean distance, and of those the k nearest in each column."""
    found = np.full((len(points), k, len(blocks)), -1, np.int32)
    room = max(int(np.diff(starts).max()), k)
    scratch, members = np.empty((2, room)), np.empty((2, room), np.int64)
    _search_exactly(queries, blocks, points, starts, first_copies, large, scratch, members, found)
    return found


@inlined
def _gap(value: np.float32, other: np.float32) -> np.float32:
    gap = abs(value - other)
    return gap if gap > _ZERO else _ZERO


@kernel
def _search_folds(
    queries: Points,
    blocks: Ints,
    points: Points,
    starts: Ints,
    first_copies: Bools,
    tile: Points,
    best: NDArray[np.uint32],
    found: Codes,
) -> None:
    """`tile` holds an even number of columns of a few hundred queries, and then their distances so far.

    The bits of positive floats sort as the floats do. So `best` holds a distance with the row's place in its lowest
    bits, and one minimum keeps both. Subtracting 1 wraps a distance of zero round to the greatest of all.
    """
    width, last, total = len(points), len(tile) - 3, tile[len(tile) - 1]
    low = 0
    while low < len(blocks):
        rows = 1
        while rows < _TILE and low + rows < len(blocks) and blocks[low + rows] == blocks[low]:
            rows += 1
        for row in range(rows):
            total[row] = 0
        for column in range(width):
            for row in range(rows):
                tile[column, row] = queries[column, np.uint64(low + row)]
        start = starts[blocks[low]]
        size = starts[blocks[low] + 1] - start
        folds = min(len(found), max(size // FEWEST_PER_FOLD, 1))
        for fold in range(folds):
            for row in range(rows):
                best[row] = _DISTANCE_BITS
            for other in range(start + fold * size // folds, start + (fold + 1) * size // folds):
                for column in range(0, last, 2):
                    x, y = points[column, other], points[column + 1, other]
                    xs, ys = tile[column], tile[column + 1]
                    for row in range(rows):
                        total[row] += _gap(xs[row], x) + _gap(ys[row], y)
                x, y, xs, ys = points[last, other], points[width - 1, other], tile[last], tile[last + 1]
                skip, place = np.uint32(first_copies[other]), np.uint32(other - start)
                for row in range(rows):
                    bits = np.float32(total[row] + _gap(xs[row], x) + _gap(ys[row], y)).view(np.uint32)
                    best[row] = min(best[row], np.uint32(np.uint32(bits - skip) & _DISTANCE_BITS | place))
                    total[row] = 0
            for row in range(rows):
                nearest = start + np.int64(best[row] & _PLACE_BITS)
                found[fold, np.uint64(low + row)] = nearest if best[row] < _DISTANCE_BITS else -1
        low += rows


@inlined
def _select(distances: NDArray[np.float64], size: int, heap: Ints, wanted: int) -> int:
    """Put the positions of the `wanted` least finite distances into `heap`, and return how many there are."""
    held = 0
    for position in range(size):
        distance = distances[position]
        if held < wanted and distance < np.inf:
            at, held = held, held + 1
            while at > 0 and distances[heap[(at - 1) // 2]] < distance:
                heap[at], at = heap[(at - 1) // 2], (at - 1) // 2
            heap[at] = position
        elif held > 0 and distance < distances[heap[0]]:
            at, child = 0, 1
            while child < held:
                if child + 1 < held and distances[heap[child + 1]] > distances[heap[child]]:
                    child += 1
                if distances[heap[child]] <= distance:
                    break
                heap[at], at, child = heap[child], child, 2 * child + 1
            heap[at] = position
    return held


@kernel
def _search_exactly(
    queries: Points,
    blocks: Ints,
    points: Points,
    starts: Ints,
    first_copies: Bools,
    large: Ints,
    scratch: NDArray[np.float64],
    members: Ints,
    found: Codes,
) -> None:
    distances, gaps, cluster, nearest = scratch[0], scratch[1], members[0], members[1]
    for row in range(len(blocks)):
        start = starts[blocks[row]]
        size = starts[blocks[row] + 1] - start
        for other in range(size):
            distances[other] = 0
        for column in range(len(points)):
            for other in range(size):
                gap = np.float64(_gap(queries[column, row], points[column, np.uint64(start + other)]))
                distances[other] += gap * gap
        for other in range(size):
            if distances[other] == 0 and first_copies[start + other]:
                distances[other] = np.inf
        held = _select(distances, size, cluster, large[blocks[row]])
        for column in range(len(points)):
            for member in range(held):
                gaps[member] = _gap(queries[column, row], points[column, start + cluster[member]])
            for rank in range(_select(gaps, held, nearest, found.shape[1])):
                found[column, rank, row] = start + cluster[nearest[rank]]
