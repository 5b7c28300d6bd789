"""Rows seen through a model's columns."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Codes, Floats, Ints, Keys, to_bools
from sqlad.columns import values
from sqlad.columns.column import Column, Domain, Role
from sqlad.errors import InputError
from sqlad.stats.hashing import keys_of
from sqlad.text.numbers import without_trailing_zeros

View = TypeVar("View")

_WORTH_LISTING = 1_000
"""In fewer rows, to find the distinct values takes longer than it saves."""


class _Distinct(NamedTuple):
    codes: Codes
    texts: pa.StringArray


class Batch:
    """Fields match `columns` by name, in any order and letter case. A column is addressed by its position in `columns`.

    Each view of a column is computed once and shared between detectors, so none may write to it.
    """

    def __init__(self, rows: pa.RecordBatch, columns: Sequence[Column]) -> None:
        self._all_rows = rows
        self._taken: Ints | None = None
        self.columns = columns
        by_name = dict(zip(map(str.lower, rows.schema.names), rows.columns, strict=True))
        self._arrays: list[pa.Array | None] = [by_name.get(column.name.lower()) for column in columns]
        self._is_small = rows.get_total_buffer_size() <= values.MAX_VALUE_BYTES
        self._views: dict[object, Any] = {}
        self._row_views: dict[object, np.ndarray] = {}

    def __len__(self) -> int:
        return self._all_rows.num_rows if self._taken is None else len(self._taken)

    @property
    def rows(self) -> pa.RecordBatch:
        return self._all_rows if self._taken is None else self.view("rows", lambda: self._all_rows.take(self._taken))

    def take(self, rows: Ints) -> "Batch":
        """Only the columns that are read get copied."""
        taken = copy(self)
        taken._views = {}
        taken._taken = rows if self._taken is None else self._taken[rows]
        taken._row_views = {name: view[rows] for name, view in self._row_views.items()}
        return taken

    def has(self, column: int) -> bool:
        return self._arrays[column] is not None

    def view(self, name: object, compute: Callable[[], View]) -> View:
        """Keep something derived from these rows for as long as the batch lives."""
        if name not in self._views:
            self._views[name] = compute()
        return self._views[name]

    def row_view(self, name: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """A `view` with one element for each row, which `take` passes on."""
        if name not in self._row_views:
            self._row_views[name] = compute()
        return self._row_views[name]

    def random_rows(self, most: int) -> Ints:
        """The same ones for every detector, in random order."""
        return self.view("random rows", lambda: np.random.default_rng(0).permutation(len(self)))[:most]

    def require(self, columns: Iterable[int]) -> None:
        for name in (self.columns[column].name for column in columns if not self.has(column)):
            raise InputError(f"The row has no column {name!r}, which the model uses; select it or train without it.")

    def array(self, column: int) -> pa.Array:
        if (array := self._arrays[column]) is None:
            self.require([column])
        if self._taken is not None:
            array = self.view(("taken", column), partial(pa.Array.take, array, self._taken))
        return values.plain(array)

    def is_filled(self, column: int) -> Bools:
        """Not NULL. It is no view, and may be written to."""
        text = self.text(column)
        return to_bools(text.is_valid()) if text.null_count else np.ones(len(text), np.bool_)

    def text(self, column: int) -> pa.StringArray:
        array = self._arrays[column]
        if type(array) is pa.StringArray and self._taken is None and self._is_small and self.columns[column].is_text:
            return array  # Most calls end here, and a wide table makes hundreds for each batch.
        return self.view(("text", column), lambda: self._text(column))

    def keys(self, column: int) -> Keys:
        def compute() -> Keys:
            listed = self._listed(column)
            return keys_of(listed.texts).take(listed.codes) if listed else keys_of(self.text(column))

        return self.view(("keys", column), compute)

    def _listed(self, column: int) -> "_Distinct | None":
        """For numbers and times, which take far longer to spell than to compare."""

        def compute() -> _Distinct | None:
            described, array = self.columns[column], self.array(column)
            if described.role is Role.KEY or not values.can_be_listed(array):
                return None
            encoded = array.dictionary_encode("encode")
            return _Distinct(encoded.indices.to_numpy(), values.as_text(encoded.dictionary))

        is_worth_it = len(self) >= _WORTH_LISTING and not self.columns[column].is_text
        return self.view(("listed", column), compute) if is_worth_it else None

    def keys_together(self, columns: Sequence[int]) -> tuple[Keys, Ints]:
        """Keys of shape (these columns and maybe others, rows), and the place of each column among them.

        For a small batch, one call costs less than one for each column.
        """
        keys, places = self._views.get("keys together", (None, {}))
        if not places.keys() >= set(columns):
            new = [at for at in columns if ("keys", at) not in self._views and self.columns[at].is_text]
            keys = keys_of(pa.concat_arrays(map(self.text, new))).reshape(len(new), len(self)) if new else ()
            self._views.update(zip([("keys", column) for column in new], keys, strict=True))
            keys = keys if len(new) == len(columns) else np.stack(list(map(self.keys, columns)))
            places = {column: place for place, column in enumerate(columns)}
            self._views["keys together"] = keys, places
        return keys, np.array([places[column] for column in columns])

    def raw_numbers(self, column: int) -> Floats:
        """NaN where there is no number; times and durations in seconds."""
        return self.view(("raw", column), lambda: values.as_numbers(self.array(column), self.columns[column].domain))

    def numbers(self, column: int) -> Floats:
        """`raw_numbers` with the column's placeholders as NaN."""
        raw, placeholders = self.raw_numbers(column), self.columns[column].placeholders
        if not placeholders:
            return raw
        return self.view(("numbers", column), lambda: np.where(np.isin(raw, placeholders), np.nan, raw))

    def _text(self, column: int) -> pa.StringArray:
        described = self.columns[column]
        if described.domain is Domain.OTHER:
            return pa.nulls(len(self), pa.string())
        if listed := self._listed(column):
            return listed.texts.take(listed.codes)
        array = self.array(column)
        if not isinstance(array, pa.StringArray):
            return values.as_text(array)
        values.require_short(array, described.name)
        return array if described.is_text else without_trailing_zeros(array)


def no_rows(columns: Sequence[Column], fields: Sequence[str]) -> Batch:
    """To meet the errors that rows with these fields would, before any is read."""
    return Batch(pa.record_batch([pa.nulls(0)] * len(fields), list(fields)), columns)
