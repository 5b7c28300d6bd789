"""Columns as the variables of a network: a category's values, or a number's bins, as codes 0, 1, 2..."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Codes, Floats, Ints, Keys, kernel, to_bools
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Role
from sqlad.columns.values import as_numbers
from sqlad.columns.wording import equals, quote, spell_number
from sqlad.errors import require
from sqlad.stats.bins import quantile_edges
from sqlad.stats.hashing import KeyTable, keys_of, number_of
from sqlad.text.gaps import are_gaps
from sqlad.text.sql import double_literal, identifier

UNKNOWN = -1
"""The code of a cell that says nothing: a field left out, NaN, or a number outside every bin."""
_BINNED, _BINS = (Role.MEASURE, Role.TIME), 12
"""More bins tell finer contexts apart, and leave fewer rows in each."""
_ROOM = 4096
"""Few values in many slots are found at the first try, which spares mispredicted branches."""


@dataclass(frozen=True)
class Variable:
    """A category has `values`, commonest first, and the code `size` for a new one. A number has `edges`."""

    column: int
    values: pa.StringArray | None = None
    edges: Floats | None = None
    """Bin i is [edges[i], edges[i + 1]), and the code after the last bin is NULL."""
    is_quantity: bool = False

    def __post_init__(self) -> None:
        require((self.values is None) != (self.edges is None), "a variable has neither values nor bins")
        if self.edges is not None:
            require(self.edges.ndim == 1 and len(self.edges) > 1 and (np.diff(self.edges) > 0).all(), "bin edges")
        require(0 < self.size < 2**24, "the number of a variable's values")

    @property
    def is_binned(self) -> bool:
        return self.edges is not None

    @cached
    def size(self) -> int:
        return len(self.edges) if self.edges is not None else len(self.texts)

    @property
    def texts(self) -> pa.StringArray:
        assert self.values is not None
        return self.values

    @cached
    def gaps(self) -> Bools:
        """Which codes are NULL or blank."""
        if self.is_binned:
            return np.arange(self.size) == self.size - 1
        return are_gaps(self.texts)

    @cached
    def neighbours(self) -> Codes:
        """Shape (size + 1, 2): the bins, or the whole numbers, on either side of each code; else UNKNOWN."""
        places = np.full(self.size + 1, np.nan)
        if self.is_binned:
            places[: self.size - 1] = np.arange(self.size - 1)
        elif self.is_quantity:
            places[:-1] = as_numbers(self.texts)
        order, found = np.argsort(places), np.full((self.size + 1, 2), UNKNOWN, np.int32)
        places[np.abs(places) >= 2**53] = np.nan
        lower = np.flatnonzero(places[order][1:] == places[order][:-1] + 1)
        found[order[lower], 1], found[order[lower + 1], 0] = order[lower + 1], order[lower]
        return found

    @cached
    def _codes(self) -> KeyTable:
        return KeyTable(keys_of(self.texts))

    def codes_of(self, keys: Keys) -> Codes:
        """The codes of values that `keys_in` gave, with UNKNOWN for a new one."""
        return keys.astype(np.int32) if self.is_binned else self._codes.find(keys)

    def can_be_stated(self, column: Column) -> bool:
        """Whether `condition` picks exactly the rows that have the code."""
        return not self.is_binned or (column.domain.is_number and not column.held_as_text)

    def condition(self, code: int, column: Column) -> tuple[str, str]:
        """The rows with this code, in SQL and in words."""
        if self.edges is None or code == self.size - 1:
            value = None if self.is_binned else self.texts[code].as_py()
            return equals(column, value), f"{column.name} {'is' if value is None else '='} {quote(value, column)}"
        low, high = self.edges[code : code + 2].tolist()
        name = identifier(column.name)
        # As DOUBLEs, so that the comparison is the one that made the bins.
        bounds = [f"{name} >= {double_literal(low)}", f"{name} < {double_literal(high)}"]
        bounds += [f"{name} <> {hidden!r}" for hidden in column.placeholders if low <= hidden < high]
        ends = (spell_number(end, column.domain) if column.domain.is_time else f"{end:.15g}" for end in (low, high))
        return " AND ".join(bounds), f"{column.name} between {' and '.join(ends)}"


def choose_columns(sample: Batch) -> dict[int, Floats | None]:
    """The columns that become variables, with the bin edges of those that are not categories."""
    chosen: dict[int, Floats | None] = {}
    for position, column in enumerate(sample.columns):
        if column.role is Role.CATEGORY:
            chosen[position] = None
        elif column.role in _BINNED and (edges := quantile_edges(sample.numbers(position), _BINS)) is not None:
            chosen[position] = edges
    return chosen


class Encoder:
    """Encodes all categories in one go: each call of a kernel hands the GIL to another thread and waits for it."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self._variables = variables
        known = {number: v.texts for number, v in enumerate(variables) if not v.is_binned}
        keys = np.concatenate([keys_of(texts) + np.uint64(number) for number, texts in known.items()])
        self._values = KeyTable(keys, room=_ROOM)
        self._starts = np.cumsum([0, *(len(known.get(number, ())) for number in range(len(variables)))])
        require(self._values.size == self._starts[-1], "a value is listed twice")

    def encode(self, batch: Batch) -> Codes:
        """Shape (rows, variables), with each variable's codes side by side. A field that is absent is UNKNOWN."""
        codes, categories = np.empty((len(self._variables), len(batch)), np.int32), {}
        for number, variable in enumerate(self._variables):
            if not batch.has(variable.column):
                codes[number] = UNKNOWN
            elif variable.edges is None:
                categories[number] = variable.column
            else:
                _bin(batch, variable.column, variable.edges, codes[number])
        if categories:
            (keys, places), numbers = batch.keys_together(list(categories.values())), np.array(list(categories))
            _find_codes(self._values.slots, self._values.held, self._starts, numbers, keys, places, codes)
        return codes.T


@kernel
def _find_codes(slots: Codes, held: Keys, starts: Ints, numbers: Ints, keys: Keys, places: Ints, codes: Codes) -> None:
    for at, number in enumerate(numbers):
        own, start, stop = codes[number], starts[number], starts[number + 1]
        for row, key in enumerate(keys[places[at]]):
            found = number_of(slots, held, key + np.uint64(number))
            own[row] = found - start if start <= found < stop else stop - start


def keys_in(batch: Batch, column: int, edges: Floats | None) -> Keys:
    """Keys that mean the same in every batch, for counting before all values are known."""
    if edges is None:
        return batch.keys(column)
    return _bin(batch, column, edges, np.empty(len(batch), np.int32)).astype(np.uint64)


def _bin(batch: Batch, column: int, edges: Floats, codes: Codes) -> Codes:
    _count_edges_below(edges, batch.numbers(column), codes)
    if (array := batch.array(column)).null_count:
        codes[to_bools(array.is_null())] = len(edges) - 1
    return codes


@kernel
def _count_edges_below(edges: Floats, numbers: Floats, codes: Codes) -> None:
    """Among so few edges, counting is faster than a search, whose branches rows in random order defeat."""
    for row in range(len(codes)):
        codes[row] = UNKNOWN
    for edge in edges:
        for row in range(len(codes)):
            codes[row] += edge <= numbers[row]
    for row in range(len(codes)):
        codes[row] = UNKNOWN if codes[row] == len(edges) - 1 else codes[row]
