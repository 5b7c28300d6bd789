"""Whole copies of rows, copies under a new key, and keys with conflicting rows, NULLs or skipped numbers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from sqlad.arrays import Keys, to_bools, within
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.wording import equals, is_filled
from sqlad.errors import require
from sqlad.findings.detector import Detector, Finished, Method, Part, Settings
from sqlad.findings.finding import Kind
from sqlad.findings.problem import DUPLICATE, Problem
from sqlad.stats.hashing import combine, keys_of
from sqlad.stats.repeats import Repeated, Repeats
from sqlad.text.gaps import NULL_WORDS, stands_for_null
from sqlad.text.sql import identifier

_EXACT_COUNT = 2**22
"""Distinct rows, and values of all keys, that are counted exactly. Each takes 8 bytes; beyond, counts are estimates."""
_MOST_KEYS = 8
"""Each shares the room above."""
_PROBED_ROWS = 2_000
"""Enough to tell how often two rows agree in a column."""
_CHANCE = 0.01
"""Rows are compared only if chance would make fewer of them agree."""
_MOST_SKIPPED = 0.05
"""Of a key's range. With more left out, it is no sequence."""
_MOST_KEY_FAULTS = 0.1
"""Of the training rows, beside whole copies. With more, the column only looked like a key in the sample."""
_LOADED_AGAIN = 0.9
"""Without a key, equal rows may be two real events, unless this share of the table has a copy."""
_FEWEST_USUAL = 10
"""The repeats that training must have had, for them to be the table's nature. Fewer lets a fault excuse the next."""
_MORE_THAN_USUAL = 4
"""Times the share at training, from which a load's repeats are a problem again."""
_COMPARED_CELLS = 2**21
"""Up to so many are kept, at 8 bytes each, to say in which columns the rows of one key differ."""
_MOST_NAMED = 5
SCORE = 0.99


@dataclass(frozen=True)
class Duplicates(Part):
    compared: tuple[int, ...]
    """Rows that agree in all of these columns are duplicates. Empty where rows would agree by chance."""
    keys: tuple[int, ...]
    training_rows: int = 0
    copy_share: float = 0.0
    """Of the training rows, those that equal another but for their keys. 0 unless that is the table's nature."""
    repeat_shares: tuple[float, ...] = ()
    """The same for each key, of the rows that repeat it and differ elsewhere."""
    agreeing: tuple[float, ...] = ()
    """For each column, the chance that two rows agree in it."""
    sampled_rows: int = 0
    knows_repeats: bool = False
    """Whether the shares are of the whole table. Training may take one row for each key, which makes it look unique."""

    def check_against(self, columns: Sequence[Column]) -> None:
        require(within(self.compared + self.keys, len(columns)), "the compared columns")
        require(len(self.agreeing) in (0, len(columns)), "the compared columns")

    def compared_among(self, there: Sequence[int]) -> tuple[int, ...]:
        """For rows that have only these columns, since the others are excluded or lost."""
        if set(self.compared) <= set(there):
            return self.compared
        if self.agreeing:
            return _telling_columns(self.agreeing, there, self.keys, self.sampled_rows)
        return () if set(self.keys).isdisjoint(there) else tuple(there)

    def without_keys(self, columns: Collection[int]) -> Self:
        """For columns that turn out to refer to another table: they may repeat, and they tell rows apart."""
        kept = [at for at, key in enumerate(self.keys) if key not in columns]
        compared = tuple(sorted({*self.compared, *columns})) if self.compared else ()
        shares = tuple(self.repeat_shares[at] for at in kept if at < len(self.repeat_shares))
        return replace(self, compared=compared, keys=tuple(self.keys[at] for at in kept), repeat_shares=shares)

    def survey(self, columns: Sequence[Column]) -> "_Survey":
        return _Survey(self, columns)


@dataclass(frozen=True)
class _Plan(Finished):
    part: Duplicates
    """With the sample's counts of repeats in place of shares, and its size."""
    table_rows: int

    def finish(self, tally: object, training_rows: int) -> Duplicates:
        """A pair of rows is in a sample of the share f with the chance f²."""

        def share(repeats: float) -> float:
            in_all = repeats * (training_rows / self.part.training_rows) ** 2
            return min(in_all / training_rows, _MOST_KEY_FAULTS) if in_all >= _FEWEST_USUAL else 0.0

        shares = share(self.part.copy_share), tuple(map(share, self.part.repeat_shares))
        part = replace(self.part, training_rows=training_rows, copy_share=shares[0], repeat_shares=shares[1])
        return replace(part, knows_repeats=self.table_rows <= (1 + _MOST_KEY_FAULTS) * training_rows)


def _plan(sample: Batch, settings: Settings) -> Finished:
    probe = sample.take(sample.random_rows(_PROBED_ROWS))
    keys = tuple(at for at, c in enumerate(sample.columns) if c.role is Role.KEY and c.domain is not Domain.OTHER)
    agreeing = _agreeing(probe)
    compared = _telling_columns(agreeing, range(len(agreeing)), keys, len(sample))
    part = Duplicates(compared, keys[:_MOST_KEYS], agreeing=agreeing, sampled_rows=len(sample))
    if not keys:
        return Finished(part)
    survey = part.survey(sample.columns)
    survey.add(sample)
    copies, repeats = survey.differing_repeats()
    return _Plan(
        replace(part, training_rows=len(sample), copy_share=copies, repeat_shares=repeats), settings.table_rows
    )


def _agreeing(probe: Batch) -> tuple[float, ...]:
    """Empty if rows cannot be compared."""
    if len(probe) < 2 or any(column.domain is Domain.OTHER for column in probe.columns):
        return ()
    counts = (np.unique(_keys_of(probe, column), return_counts=True)[1] for column in range(len(probe.columns)))
    return tuple(float((count * (count - 1)).sum() / (len(probe) * (len(probe) - 1))) for count in counts)


def _telling_columns(
    agreeing: Sequence[float], there: Sequence[int], keys: Sequence[int], rows: int
) -> tuple[int, ...]:
    """All but the keys if those tell rows apart, since a row that is loaded twice often gets a new id."""
    others = [column for column in there if column not in keys]
    chances, least = np.array(agreeing)[others], 1 / min(rows, _PROBED_ROWS) ** 2
    # Columns depend on each other, so only the four most varied ones are taken to agree independently.
    if others and np.sort(np.maximum(chances, least))[:4].prod() * rows**2 < _CHANCE:
        return tuple(others)
    return tuple(there) if len(others) < len(there) or chances.prod() * rows < _CHANCE else ()


def _keys_of(batch: Batch, column: int) -> Keys:
    """Measures are compared by their bits, which spares spelling them."""
    described = batch.columns[column]
    if described.role in (Role.MEASURE, Role.TIME) and not described.held_as_text:
        numbers = batch.raw_numbers(column)
        return np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)
    return batch.keys(column)


class _Key:
    """The counts of one key column."""

    def __init__(self, room: int) -> None:
        self.repeats, self.rows, self.nulls, self.numbers = Repeats(room), 0, 0, 0
        self.low, self.high = np.inf, -np.inf

    def add(self, batch: Batch, column: int) -> None:
        text = batch.text(column)
        present = to_bools(text.is_valid())
        if batch.columns[column].is_text:
            present &= ~stands_for_null(text)
        self.rows, self.nulls = self.rows + len(batch), self.nulls + text.null_count
        self.repeats.add(batch.keys(column)[present])
        if batch.columns[column].domain is Domain.INTEGER:
            numbers = batch.raw_numbers(column)
            self.numbers += int(np.count_nonzero(~np.isnan(numbers)))
            self.low, self.high = np.fmin.reduce(numbers, initial=self.low), np.fmax.reduce(numbers, initial=self.high)

    def merge(self, other: Self) -> None:
        self.repeats.merge(other.repeats)
        self.rows, self.nulls = self.rows + other.rows, self.nulls + other.nulls
        self.numbers += other.numbers
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)

    @property
    def faults(self) -> int:
        return self.nulls + self.repeats.count().extra


class _Cells:
    """The hash of every cell, for as long as they fit."""

    def __init__(self) -> None:
        self._size, self._batches = 0, list[Keys]()

    def add(self, batch: Batch) -> None:
        self._size += len(batch) * len(batch.columns)
        if self._size > _COMPARED_CELLS:
            self._batches = []
            return
        is_read = [batch.has(at) and column.domain is not Domain.OTHER for at, column in enumerate(batch.columns)]
        absent = np.zeros(len(batch), np.uint64)
        self._batches.append(np.stack([_keys_of(batch, at) if read else absent for at, read in enumerate(is_read)]))

    def merge(self, other: Self) -> None:
        self._size += other._size
        self._batches = self._batches + other._batches if self._size <= _COMPARED_CELLS else []

    def differing(self, key: int, columns: Sequence[Column]) -> list[str] | None:
        if not self._batches:
            return None
        cells = np.concatenate(self._batches, axis=1)
        cells = cells[:, np.argsort(cells[key])]
        gaps = keys_of(pa.array([None, *NULL_WORDS], pa.string()))
        pairs = np.flatnonzero((cells[key, 1:] == cells[key, :-1]) & ~np.isin(cells[key, 1:], gaps))
        differs = (cells[:, pairs] != cells[:, pairs + 1]).any(axis=1)
        return [column.name for column, flag in zip(columns, differs, strict=True) if flag] or None


class _Survey:
    def __init__(self, part: Duplicates, columns: Sequence[Column]) -> None:
        self._part, self._columns = part, columns
        self._compared: Sequence[int] = ()
        self._left_out: Sequence[int] = ()
        """Both among the columns that the rows have."""
        self._rows, self._copies, self._whole, self._cells = 0, Repeats(_EXACT_COUNT), Repeats(_EXACT_COUNT), _Cells()
        self._keys = {key: _Key(_EXACT_COUNT // len(part.keys)) for key in part.keys}

    def add(self, batch: Batch) -> None:
        self._rows += len(batch)
        there = list(filter(batch.has, range(len(self._columns))))
        if compared := self._part.compared_among(there):
            self._compared, self._left_out = compared, sorted({*there} - {*compared})
            self._copies.add(rows := combine((_keys_of(batch, column) for column in compared), len(batch)))
            if self._left_out:
                self._whole.add(combine([rows, *map(batch.keys, self._left_out)], len(batch)))
        if self._keys:
            self._cells.add(batch)
        for column in filter(batch.has, self._keys):
            self._keys[column].add(batch, column)

    def merge(self, other: Self) -> None:
        self._rows += other._rows
        self._compared, self._left_out = self._compared or other._compared, self._left_out or other._left_out
        self._copies.merge(other._copies)
        self._whole.merge(other._whole)
        self._cells.merge(other._cells)
        for column, key in self._keys.items():
            key.merge(other._keys[column])

    def differing_repeats(self) -> tuple[int, tuple[int, ...]]:
        """The copies under a new key, and each key's repeats, less the whole copies."""
        copies = self._copies.count().extra
        whole = self._whole.count().extra if self._left_out else copies
        return copies - whole, tuple(max(key.repeats.count().extra - whole, 0) for key in self._keys.values())

    def problems(self, source: str | None) -> Iterator[Problem]:
        copies = self._copies.count()
        whole = self._whole.count() if self._left_out else copies
        if copies.extra:
            yield self._copied(copies, whole, source)
        keys = {column: key for column, key in self._keys.items() if key.rows}
        # Only the soundest key identifies the rows. Others, such as a phone number, may well repeat or be NULL.
        soundest = min(keys, key=lambda column: keys[column].faults, default=None)
        for column in keys:
            yield from self._key_problems(column, SCORE if column == soundest else None, whole.extra, source)

    def _copied(self, copies: Repeated, whole: Repeated, source: str | None) -> Problem:
        reason = f"{_count(copies)} row{' is' if copies.extra == 1 else 's are'} the same as another row"
        if (renamed := copies.extra - whole.extra) > 0:
            some = f" {renamed:,} of them" * bool(whole.extra and copies.is_exact)
            reason += f",{some} apart from {in_words(self._columns[at].name for at in self._left_out)}"
        # Under a key of its own, or without any key, an equal row may be a second real event.
        if whole.extra and any(key.rows for key in self._keys.values()):
            is_wrong = True
        elif self._keys and self._compared == self._part.compared:
            is_wrong = not self._is_usual(self._part.copy_share, copies.extra)
        else:
            is_wrong = copies.copies >= _LOADED_AGAIN * self._rows
        condition = self._repeating(self._compared, source) if copies.is_exact else None
        return Problem(None, DUPLICATE, None, None, copies.copies, reason, SCORE if is_wrong else None, condition)

    def _is_usual(self, share: float, extra: int) -> bool:
        """Whether other rows than those of training repeat about as often as those did."""
        is_later = self._rows != self._part.training_rows
        return is_later and share > 0 and extra <= _MORE_THAN_USUAL * (share * self._rows + 1)

    def _key_problems(self, at: int, score: float | None, copies: int, source: str | None) -> Iterator[Problem]:
        column, key, most = self._columns[at], self._keys[at], 1 + _MOST_KEY_FAULTS * self._rows
        name, repeats = column.name, key.repeats.count()
        usual = dict(zip(self._part.keys, self._part.repeat_shares, strict=False)).get(at, 0.0)
        is_rife = repeats.extra > most + copies
        if copies < repeats.extra and (not is_rife or (self._part.knows_repeats and usual < _MOST_KEY_FAULTS)):
            reason = repeated_key([name], _count(repeats), self._cells.differing(at, self._columns))
            condition = self._repeating([at], source) if repeats.is_exact else None
            if condition:
                condition += f" AND {is_filled(column)}"
            # A join that fans out is wrong even if its rows are numbered anew.
            own = None if self._is_usual(usual, repeats.extra - copies) else SCORE if is_rife else score
            yield Problem(name, DUPLICATE, None, None, repeats.copies, reason, own, condition)
        if 0 < key.nulls <= most:
            reason = f"{name} is otherwise a key, but it is NULL in {key.nulls:,} of {self._rows:,} rows"
            yield Problem(name, Kind.MISSING, None, None, key.nulls, reason, score, equals(column, None))
        if key.low < key.high < 2**53 and repeats.is_exact:
            span = int(key.high - key.low) + 1
            if 0 < (skipped := span - (key.numbers - repeats.extra)) <= _MOST_SKIPPED * span:
                reason = f"{name} counts from {key.low:.0f} to {key.high:.0f}, but skips {skipped:,} of those numbers"
                yield Problem(name, Kind.MISSING, None, None, skipped, reason)

    def _repeating(self, columns: Sequence[int], source: str | None) -> str | None:
        """In a list, NULL equals NULL."""
        names = ", ".join(identifier(self._columns[at].name) for at in columns)
        value = names if len(columns) == 1 else f"[row({names})]"
        return source and f"{value} IN (SELECT {value} FROM {source} GROUP BY {names} HAVING count(*) > 1)"


def in_words(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _count(repeated: Repeated) -> str:
    return f"{'' if repeated.is_exact else 'about '}{repeated.extra:,}"


def repeated_key(names: Sequence[str], extra: str, differing: Sequence[str] | None) -> str:
    """`differing` are the columns in which rows with one key disagree, if that is known."""
    rows = "1 row is" if extra == "1" else f"{extra} rows are"
    reason = (
        f"{in_words(names)} {'is' if len(names) == 1 else 'are'} otherwise a key, but {rows} a repeat of another row"
    )
    if not differing:
        return reason + ("'s value" if differing is None else " in every column")
    more = [f"{len(differing) - _MOST_NAMED} more columns"] * (len(differing) > _MOST_NAMED + 1)
    return f"{reason}'s value; they differ in {in_words([*differing[:_MOST_NAMED], *more] if more else differing)}"


DETECTOR = Detector("duplicates", Method.CHECKS, Duplicates, _plan)
