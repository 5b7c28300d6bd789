"""Array types, and the one way that loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa
from numba.extending import register_jitable
from numpy.typing import ArrayLike, NDArray

Bools = NDArray[np.bool_]
Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]

Function = TypeVar("Function", bound=Callable[..., Any])


_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
"""A kernel allocates nothing, so it needs no reference counts."""


def kernel(function: Function) -> Function:
    """Compile a loop: cached on disk, and without the GIL so that DuckDB's threads run it side by side."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder can be written to, so each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel. It gets no entry from Python, which would take as long to compile as the part itself."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def to_bools(mask: pa.BooleanArray) -> Bools:
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def text_bytes(text: pa.StringArray) -> tuple[Codes, NDArray[np.uint8]]:
    """Where each value starts, and then where the last ends; and the bytes. Both are read-only views."""
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset) if len(text) else np.zeros(1, np.int32)
    characters = np.frombuffer(data or b"", np.uint8)
    # One array type for every caller, or Numba compiles a kernel again.
    starts.flags.writeable = characters.flags.writeable = False
    return starts, characters


def within(indexes: Any, size: int, lowest: int = 0) -> bool:
    """Whether every index lies in [lowest, size)."""
    indexes = np.asarray(indexes)
    return indexes.size == 0 or bool(indexes.min() >= lowest and indexes.max() < size)


def sums(groups: NDArray[np.integer], weights: Any, size: int = 0) -> Floats:
    """The sum of the weights in each group."""
    return np.asarray(np.bincount(groups, weights, size), np.float64)


def narrowed(numbers: NDArray[np.integer]) -> NDArray[np.integer]:
    """In the smallest unsigned type, since NumPy's stable sort takes linear time up to 16 bits."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def equal_neighbours(codes: NDArray[np.integer], step: int = 1) -> Ints:
    """Shape (2, pairs): each row, and the one `step` further among the rows that have its code.

    >>> equal_neighbours(np.array([1, 0, 1, 1, 0])).T.tolist()
    [[1, 4], [0, 2], [2, 3]]
    """
    order = np.argsort(narrowed(codes), kind="stable")
    pairs = np.stack([order[:-step], order[step:]])
    return pairs.compress(codes[pairs[0]] == codes[pairs[1]], axis=1)


def ranks_in_runs(ascending: NDArray[np.integer]) -> Ints:
    """Each element's place among those equal to it.

    >>> ranks_in_runs(np.array([3, 3, 5, 7, 7, 7])).tolist()
    [0, 1, 0, 0, 1, 2]
    """
    return np.arange(len(ascending)) - np.searchsorted(ascending, ascending)


def list_offsets(item_rows: ArrayLike, rows: int) -> Codes:
    """The offsets of an Arrow list with an entry for each row, from the row of each item, ascending."""
    return np.searchsorted(item_rows, np.arange(rows + 1)).astype(np.int32)
