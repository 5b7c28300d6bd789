"""Cells that belong in another column: a street under city, two columns swapped, a row that is shifted.

A column is described by the shares of its common values, and of its outlines ('9a' for a street). A value or an
outline is *foreign* to a column if it is far commoner in another, its *home*, and the two columns have little else in
common. That alone happens by coincidence, as with the city of Luxembourg. So the home's own cell must have been
displaced too: it fits the first column, or is a rare gap; or adjacent cells fit their neighbours on one side.
A stray speaks for itself: an address, or a value that no other row has, in a column of listed values.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sqlad.arrays import Bools, Codes, Ints, to_bools
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import SET_BY_ROLES, Column, Domain, Role
from sqlad.columns.value_test import ValueTest
from sqlad.columns.wording import quote
from sqlad.errors import require
from sqlad.findings.detector import CellCheck, Detector, Finished, Method, Part, Settings, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.findings.proof import Proof
from sqlad.stats.hashing import KeyTable, keys_of
from sqlad.text.gaps import are_gaps, stands_for_null
from sqlad.text.patterns import LETTER, matches

_ROWS, _FEWEST_ROWS, _MOST_COLUMNS, _MOST_TOKENS = 10_000, 50, 64, 300
"""The rows and columns that are described, and the values of each. More make a larger model, and a slower one."""
_FEWEST_COPIES, _LEAST_OUTLINE = 3, 0.03
"""The rows of a common value, and the share of a common outline. Lower finds more homes by coincidence."""
_PROBED_ROWS = 2_000
"""With a foreign cell. More tell rarer coincidences, and take longer."""
_FOREIGN, _MOST_OVERLAP = 0.3, 0.25
"""A share over that in the home column, and what two columns may have in common. Higher finds more swapped rows, and
takes more kindred columns for strangers."""
_UNEXPLAINED = 0.25
"""Foreign cells with nothing else displaced, for each that has. Higher takes columns that vary together for swapped."""
_FLAG_VALUES = 3
"""Yes, no and unknown. More miss swaps between short lists."""
_CATCH_ALL = r"(?i)^(others?|none|mixed|misc\w*|various|both|all|yes|unknown|refused)$"
"""Any column may have these."""
_RARE_GAPS = 0.05
"""In a column with more, a gap is no sign that its value went elsewhere."""
_SHORTEST_VALUE = 3
"""Shorter codes mean something else in every column."""
_ADDRESS = rf"^\d+{LETTER}?,? \S*{LETTER}\S* {LETTER}|\S@\S+\.{LETTER}"
_LISTED = 0.7
"""The share of a category's rows that common values must hold, for a stray to stand out. Lower flags odd names."""
_ODDS, _STRAY_ODDS = 1e6, 10.0
"""With and without a second cell. The first is high because it says more than any other account of these cells."""
_OUTLINE_OF_BYTE = np.array(
    [ord("9" if c.isdigit() else "a" if c.isalpha() else c) for c in map(chr, range(128))] + 128 * [ord("a")], np.uint8
)


@dataclass(frozen=True)
class Tokens:
    """The values, or the outlines, that are common in some column."""

    texts: pa.StringArray
    shares: NDArray[np.float32]
    """Shape (tokens, columns). Where a column has too many to list, at least the share of its one-offs."""
    are_apart: Bools
    """Shape (columns, homes): they have little in common, and the first seldom has the second's tokens by chance."""

    def __post_init__(self) -> None:
        require(self.shares.ndim == 2 and len(self.shares) == len(self.texts) == self.table.size, "the common values")

        require(self.are_apart.shape == 2 * self.shares.shape[1:], "the common values")

    @cached
    def table(self) -> KeyTable:
        return KeyTable(keys_of(self.texts))

    @cached
    def is_home(self) -> Bools:
        return self.shares > _FOREIGN * self.shares.max(axis=1, keepdims=True)

    @cached
    def is_foreign(self) -> Bools:
        """With a last row for any other token."""
        foreign = ~self.is_home & (self.is_home @ self.are_apart.T)
        return np.vstack([foreign, np.zeros(foreign.shape[1], np.bool_)])

    @cached
    def in_common(self) -> NDArray[np.float32]:
        """Shape (columns, columns): the tokens that both have."""
        has = (self.shares > 0).astype(np.float32)
        return has.T @ has

    def homes(self, tokens: Codes, place: int) -> Bools:
        """Shape (cells, columns), for the cells of the column at `place`."""
        found = np.zeros((len(tokens), len(self.are_apart)), np.bool_)
        foreign = self.is_foreign[tokens, place]
        found[foreign] = self.is_home[tokens[foreign]] & self.are_apart[place]
        return found


@dataclass(frozen=True)
class Misplaced(Part):
    uses: tuple[int, ...]
    judges: tuple[int, ...]
    """The columns of text. No other type can hold a stranger."""
    values: Tokens
    outlines: Tokens
    has_rare_gaps: Bools
    has_addresses: Bools
    rows: int
    """That the shares are of."""

    def __post_init__(self) -> None:
        widths = {self.values.shares.shape[1:], self.outlines.shares.shape[1:], self.has_rare_gaps.shape}
        widths.add(self.has_addresses.shape)
        require(widths == {(len(self.uses),)} and {*self.judges} <= {*self.uses}, "the columns' common values")

    def cell_checks(self) -> Sequence[CellCheck]:
        return (self,)

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        odd = batch.row_view(("foreign", id(self)), lambda: self.have_a_foreign_cell(batch))
        if not len(asked := np.flatnonzero(odd)):
            return Suspicions.none()
        some = batch.take(asked)
        moved = self.displaced(some)[1]
        is_paired = np.asarray(moved.any(axis=2))
        for place in self._closed:
            homes = self._homes_of_strays(some.text(self.uses[place]), place)
            moved[place] = np.where(is_paired[place, :, None], moved[place], homes)
        is_judged = np.isin(self.uses, self.judges)[:, None] & ~blamed[asked][:, self.uses].T
        places, rows = np.nonzero(moved.any(axis=2) & is_judged)

        def explain(cells: Ints) -> list[Explanation]:
            return [self._explain(some, rows[cell], places[cell], moved[:, rows[cell]]) for cell in cells]

        odds = np.where(is_paired[places, rows], _ODDS, _STRAY_ODDS)
        return Suspicions(asked[rows], np.array(self.uses)[places], odds, np.ones(len(rows), np.bool_), explain)

    def displaced(self, batch: Batch) -> tuple[Bools, Bools]:
        """Each cell's homes, and those that the rest of the row bears out. Both of shape (columns, rows, homes)."""
        by_value, by_outline = np.zeros((2, len(self.uses), len(batch), len(self.uses)), np.bool_)
        for place, column in enumerate(self.uses):
            values, outlines = self._tokens(batch.text(column), place, batch.columns[column])
            by_value[place], by_outline[place] = self.values.homes(values, place), self.outlines.homes(outlines, place)
        keys = np.array([batch.keys(column) for column in self.uses])
        # One word in both cells, such as 'unknown', has not moved.
        homes = np.where(by_value.any(axis=2, keepdims=True), by_value, by_outline) & (keys[:, :, None] != keys.T)
        gaps = np.array([are_gaps(batch.text(column)) for column in self.uses]).T
        moved = (homes & homes.T) | (by_value & gaps & self.has_rare_gaps)
        for step in (1, -1):
            shifted = homes & np.eye(len(self.uses), k=step, dtype=np.bool_)[:, None]
            cells = shifted.any(axis=2)
            rows = (cells[1:] & cells[:-1]).any(axis=0)
            moved[:, rows] = shifted[:, rows]
        return homes, moved

    @cached
    def _closed(self) -> list[int]:
        return np.flatnonzero(self.values.shares.sum(axis=0) >= _LISTED).tolist()

    def _homes_of_strays(self, text: pa.StringArray, place: int) -> Bools:
        """Shape (cells, homes)."""
        tokens = self.values.table.find(keys_of(text))
        homes = self.values.homes(tokens, place) & (self.values.in_common[place] <= _FEWEST_COPIES)
        if (foreign := homes.any(axis=1)).any():
            is_lone = self.values.shares[tokens[foreign], place] * self.rows < 2
            homes[foreign] &= (is_lone & ~matches(text.filter(foreign), _CATCH_ALL))[:, None]
        if self.has_addresses.any() and not self.has_addresses[place] and (unlisted := tokens < 0).any():
            homes[unlisted] = matches(text.filter(unlisted), _ADDRESS)[:, None] & self.has_addresses
        return homes

    def _tokens(self, text: pa.StringArray, place: int, column: Column) -> tuple[Codes, Codes]:
        """Each cell's value and outline, or -1. A value that is at home has no outline, nor has free text."""
        values, outlines = self.values.table.find(keys_of(text)), np.full(len(text), -1, np.int32)
        rows = np.flatnonzero(~np.append(self.values.is_home[:, place], False)[values])
        if len(rows) and self.uses[place] in self.judges and column.role is not Role.TEXT:
            outlines[rows] = self.outlines.table.find(keys_of(_outlines_of(text.take(rows))))
        return values, outlines

    def have_a_foreign_cell(self, batch: Batch) -> Bools:
        found = np.zeros(len(batch), np.bool_)
        for place in self._open_to_strangers:
            if place not in self._tests:
                self._tests[place] = ValueTest(partial(self._are_foreign, place, batch.columns[self.uses[place]]))
            found |= self._tests[place](batch, self.uses[place])
        return found

    def _are_foreign(self, place: int, column: Column, text: pa.StringArray) -> Bools:
        values, outlines = self._tokens(text, place, column)
        found = self.values.is_foreign[values, place] | self.outlines.is_foreign[outlines, place]
        return found | self._homes_of_strays(text, place).any(axis=1) if place in self._closed else found

    @cached
    def _tests(self) -> dict[int, ValueTest]:
        return {}

    @cached
    def _open_to_strangers(self) -> list[int]:
        has_some = np.vstack([self.values.is_foreign, self.outlines.is_foreign]).sum(axis=0) > 0
        has_some[self._closed] |= self.has_addresses.any()
        return [at for at in map(self.uses.index, self.judges) if has_some[at]]

    def _explain(self, batch: Batch, row: int, place: int, homes: Bools) -> Explanation:
        """`homes` has the shape (columns, columns), for this row."""
        # Of several homes, a swap names one, and a shift the nearest.
        home = min(np.flatnonzero(homes[place]), key=lambda at: (not homes[at, place], abs(at - place), -at))
        (column, observed), (other, theirs) = (
            (batch.columns[self.uses[at]], batch.text(self.uses[at])[row].as_py()) for at in (place, home)
        )
        said, suggested = f"{column.name} is {quote(observed, column)}, which looks like a value of {other.name}", None
        if homes[home, place]:
            said += f"; the two seem swapped, since {other.name} is {quote(theirs, other)}"
            suggested = theirs
        elif abs(home - place) == 1 and homes.sum() > 1:
            said += f"; the row seems shifted to the {'left' if home > place else 'right'}"
        elif not (theirs and theirs.strip()):
            said += ", which is empty"
        return Explanation(
            Kind.CONFLICT,
            observed,
            suggested,
            1.0,
            said,
            (other.name,),
            None,
            Proof.PARTIAL if suggested else Proof.NONE,
        )


def _outlines_of(text: pa.StringArray) -> pa.StringArray:
    """Each run of digits as 9, and each run of words as a."""
    _, offsets, data = (shapes := pc.replace_substring(text.fill_null(""), " ", "")).buffers()
    starts = np.frombuffer(offsets, np.int32, len(shapes) + 1)
    letters = _OUTLINE_OF_BYTE[np.frombuffer(data, np.uint8)]
    kept = np.append(np.diff(letters, prepend=np.uint8(0)) != 0, True)
    kept[starts] = True
    moved = (np.cumsum(kept, dtype=np.int32) - 1)[starts]
    return pa.StringArray.from_buffers(len(shapes), pa.py_buffer(moved), pa.py_buffer(letters[kept[:-1]]))


def _tokens_of(columns: Sequence[pa.StringArray], least_share: float) -> Tokens:
    tallies = [text.value_counts() for text in columns]
    counts, common = [tally.field("counts").to_numpy() for tally in tallies], []
    for tally, own in zip(tallies, counts, strict=True):
        best = np.argsort(-own, kind="stable")[:_MOST_TOKENS]
        common.append(tally.field("values").take(best[own[best] >= max(_FEWEST_COPIES, least_share * own.sum())]))
    texts = pa.concat_arrays(common).unique()
    shares = np.zeros((len(texts), len(columns)), np.float32)
    for place, (tally, own) in enumerate(zip(tallies, counts, strict=True)):
        found = pc.index_in(tally.field("values"), texts)
        if least_share:
            shares[:, place] = np.count_nonzero(own == 1) / max(own.sum(), 1) * least_share
        shares[found.drop_null().to_numpy(), place] = own[to_bools(found.is_valid())] / max(own.sum(), 1)
    held, listed = [shares[own > 0] for own in shares.T], shares.sum(axis=0)
    overlaps = np.array([np.minimum(own, own[:, [at]]).sum(axis=0) for at, own in enumerate(held)])
    return Tokens(texts, shares, overlaps <= _MOST_OVERLAP * np.minimum.outer(listed, listed))


def _plan(sample: Batch, _: Settings) -> Finished | None:
    columns = sample.columns
    # Nothing is kept of a column that the user calls free text.
    uses = [
        at
        for at, c in enumerate(columns)
        if c.role is not Role.IGNORED and (c.role, c.note) != (Role.TEXT, SET_BY_ROLES)
    ]
    uses = uses[:_MOST_COLUMNS]
    judges = tuple(at for at in uses if columns[at].is_text)
    if not judges or len(uses) < 2 or len(sample) < _FEWEST_ROWS:
        return None
    sample = sample.take(sample.random_rows(_ROWS))
    gaps = [are_gaps(sample.text(at)) for at in uses]
    filled = [
        sample.text(at).filter(~own & ~stands_for_null(sample.text(at))) for at, own in zip(uses, gaps, strict=True)
    ]
    listed = [
        text.filter(pc.greater_equal(pc.utf8_length(text), _SHORTEST_VALUE)) if _is_a_name(columns[at]) else text[:0]
        for at, text in zip(uses, filled, strict=True)
    ]
    values, outlines = _tokens_of(listed, 0), _tokens_of(list(map(_outlines_of, filled)), _LEAST_OUTLINE)
    # Two flags that are seldom set together look swapped wherever one is.
    has_few = values.in_common.diagonal() <= _FLAG_VALUES
    are_flags = np.outer(has_few, has_few) & (values.in_common > 1)
    are_open = values.shares.sum(axis=0) < _LISTED
    values = replace(values, are_apart=values.are_apart & ~are_flags & ~_share_their_values(listed, are_open))
    has_addresses = np.array([2 * matches(text, _ADDRESS).sum() > len(text) for text in filled])
    has_rare_gaps = np.mean(gaps, axis=1) <= _RARE_GAPS
    part = Misplaced(tuple(uses), judges, values, outlines, has_rare_gaps, has_addresses, len(sample))
    homes, moved = part.displaced(sample.take(np.flatnonzero(part.have_a_foreign_cell(sample))[:_PROBED_ROWS]))
    # Where foreign cells often come with nothing else displaced, they are the column's own.
    may_move = (homes & ~moved).sum(axis=1) <= _UNEXPLAINED * moved.sum(axis=1) + _FEWEST_COPIES
    values, outlines = (replace(each, are_apart=each.are_apart & may_move) for each in (values, outlines))
    return Finished(replace(part, values=values, outlines=outlines))


def _share_their_values(columns: Sequence[pa.StringArray], wanted: Bools) -> Bools:
    """Shape (columns, columns): two rows agree across the two nearly as often as within each.

    Among many values, such as senders and receivers, chance decides which are common in the sample of either.
    """
    tallies = {at: np.unique(keys_of(columns[at]), return_counts=True) for at in np.flatnonzero(wanted).tolist()}
    within = {at: (counts * (counts - 1)).sum() for at, (_, counts) in tallies.items()}
    shared = np.zeros((len(columns), len(columns)), np.bool_)
    for one, other in combinations((at for at in tallies if within[at]), 2):
        _, own, theirs = np.intersect1d(tallies[one][0], tallies[other][0], assume_unique=True, return_indices=True)
        across = tallies[one][1][own] @ tallies[other][1][theirs]
        shared[one, other] = across > _MOST_OVERLAP * np.sqrt(float(within[one]) * within[other])
    return shared | shared.T


def _is_a_name(column: Column) -> bool:
    return column.role is Role.CATEGORY and column.domain is Domain.TEXT


DETECTOR = Detector("misplaced", Method.CHECKS, Misplaced, _plan)
