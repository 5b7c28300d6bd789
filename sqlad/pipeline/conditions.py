"""A short SQL predicate for each group of findings.

A candidate lists the values that the group's rows have in some columns: the blamed one, that with its context, or a
key. It selects all of those rows, so it is exact if one more pass finds no other row with these values.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import Self

import numpy as np
import pyarrow as pa

from sqlad.arrays import Ints, Keys
from sqlad.columns import values
from sqlad.columns.column import Domain, Role
from sqlad.findings.finding import Finding
from sqlad.findings.problem import Problem
from sqlad.pipeline.auditor import Auditor
from sqlad.pipeline.passes import Scan, Work
from sqlad.stats.hashing import KeyTable, combine, keys_of
from sqlad.text.normal_forms import unaccented
from sqlad.text.sql import among

_MOST_VALUES = 200
"""A longer list would not be read, and would have to be held for every group."""
_MOST_COLUMNS = 8
"""That stand in for a key. More would tell more rows apart, and cost more to count."""
_NOT_COMPARED = (Domain.OTHER, Domain.CLOCK, Domain.DURATION)
"""Their text does not say all that SQL compares, such as a time's offset."""

Names = tuple[str, ...]
Cells = tuple[str | None, ...]


class Candidates(dict[Names, set[Cells]]):
    """The best first."""

    def merge(self, other: Self) -> None:
        for names in list(self):
            self[names] |= other.get(names, set())
            if names not in other or len(self[names]) * len(names) > _MOST_VALUES:
                del self[names]


def _text(rows: pa.RecordBatch, name: str) -> pa.StringArray:
    return values.as_text(values.plain(rows[name]))


class FlaggedCells:
    """The rows at `places`, one for each finding."""

    def __init__(self, auditor: Auditor, rows: pa.RecordBatch, places: Ints) -> None:
        # Free text may be private, so no condition quotes it.
        quotable = {
            c.name.lower() for c in auditor.columns if c.role is not Role.TEXT and c.domain not in _NOT_COMPARED
        }
        self._fields = {name.lower(): name for name in auditor.fields if name.lower() in quotable}
        keys: list[Names] = [(key.name,) for key in auditor.keys[:2]]
        self._keys = keys or [tuple(self._fields)[:_MOST_COLUMNS]]
        self._texts = cache(lambda name: _text(rows.select([name]).take(places), name).to_pylist())

    def candidates(self, at: int, finding: Finding) -> Candidates:
        found = Candidates()
        for wanted in (finding.column_name,), (finding.column_name, *finding.context), *self._keys:
            names = tuple(self._fields[name.lower()] for name in wanted if name.lower() in self._fields)
            if names and len(names) == len(wanted):
                found[names] = {tuple(self._texts(name)[at] for name in names)}
        return found


def exact_conditions(groups: Sequence[tuple[Candidates, Problem]]) -> Work[list[str | None]]:
    wanted: dict[Names, dict[Cells, int]] = defaultdict(dict)
    for candidates, _ in groups:
        for names, listed in candidates.items():
            for cells in listed:
                wanted[names].setdefault(cells, len(wanted[names]))
    keys = {names: _keys(list(numbered)) for names, numbered in wanted.items()}
    matches = (
        (yield Scan(partial(_Matches, keys), {name.lower() for names in keys for name in names})) if keys else None
    )

    def condition(candidates: Candidates, problem: Problem) -> str | None:
        for names, listed in candidates.items():
            if (
                matches
                and sum(matches.counts[names][wanted[names][cells]] for cells in listed) == problem.affected_rows
            ):
                return among(names, listed, any(_may_collate_alike(cells[0], problem.suggested) for cells in listed))
        return None

    return [condition(*group) for group in groups]


def _may_collate_alike(text: str | None, meant: str | None) -> bool:
    """Under NOCASE or NOACCENT, a plain test for the wrong spelling would select the right rows too."""
    return bool(text and meant and unaccented(text).casefold() == unaccented(meant).casefold())


def _keys(listed: Sequence[Cells]) -> Keys:
    return combine((keys_of(pa.array(texts, pa.string())) for texts in zip(*listed, strict=True)), len(listed))


class _Matches:
    """How many rows have each of the wanted combinations."""

    def __init__(self, wanted: dict[Names, Keys]) -> None:
        self._tables = {names: KeyTable(keys) for names, keys in wanted.items()}
        self.counts = {names: np.zeros(len(keys), np.int64) for names, keys in wanted.items()}

    def add(self, rows: pa.RecordBatch) -> None:
        keys = cache(lambda name: keys_of(_text(rows, name)))
        for names, table in self._tables.items():
            found = table.find(combine(map(keys, names), len(rows)))
            self.counts[names] += np.bincount(found[found >= 0], minlength=len(self.counts[names]))

    def merge(self, other: Self) -> None:
        for names, counts in other.counts.items():
            self.counts[names] += counts
