"""Text that carries something which is no part of it: a wrong decoding, an escape, an invisible character, padding.

Counts cannot show these. An import garbles every copy of a value alike, so the wrong spelling may be the only one.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Ints
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.findings.finding import Kind
from sqlad.findings.problem import Problem
from sqlad.text.normal_forms import ESCAPE, INVISIBLE, MISREAD, ODD_SPACE, decoded, unescaped, visible
from sqlad.text.patterns import matches
from sqlad.text.sql import identifier

_PADDING = r"^[ \t\r\n]+[^ \t\r\n]|[^ \t\r\n][ \t\r\n]+$"
_CONTROL = r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]"
_FOOTNOTE = r"[0-9A-Za-z)]{2}[ -]?[*†‡]+$"
_ONE_SMALL_LETTER = r"^[^a-z]*([A-Z0-9]{2}[a-rt-wyz]|[A-Z][abd-rt-z][A-Z]{2}|[a-z][A-Z]{3})[^a-z]*$"
"""Not as in 'McCOY', 'DVDs' or '2x4'."""
_PADDED_THROUGHOUT = 0.5
"""Of the rows. From here padding is one problem of the column, and no finding of its cells."""
_STYLE, _STYLE_OF_PROSE = 0.05, 0.01
"""Of the rows. Beyond these a column is meant to hold markup or marks, and free text has its spaces by nature."""
_FEWEST_SPACES, _ABOUT_AS_OFTEN = 20, 1.5
"""In each of those places, and by what factor they may differ. Looser takes some padding for chance."""
_SCORE = 0.99


class Damage(StrEnum):
    """As a reason words it."""

    MISREAD = "a wrongly decoded form of"
    LOST = "in which a character was lost to a wrong decoding"
    ESCAPED = "an escaped form of"
    CONTROL = "with a control character"
    INVISIBLE = "which looks like"
    ODD_SPACE = "which reads as"
    PADDED = "a padded form of"
    SMALL_LETTER = "with a small letter where the column has capitals"
    FOOTNOTE = "which has a stray mark after"


class _Sign(NamedTuple):
    pattern: str
    """For Arrow and for Python. Text that lacks it has no such damage."""
    mend: Callable[[str], str]
    most: float
    """The share of rows beyond which it is the column's way."""


_SIGNS = {
    Damage.ESCAPED: _Sign(ESCAPE, unescaped, _STYLE),
    Damage.MISREAD: _Sign(MISREAD, decoded, 1.0),
    Damage.LOST: _Sign("\ufffd", lambda text: text.replace("\ufffd", "?"), 1.0),
    Damage.CONTROL: _Sign(_CONTROL, lambda text: re.sub(_CONTROL, "", text), _STYLE),
    Damage.INVISIBLE: _Sign(INVISIBLE, visible, _STYLE),
    Damage.ODD_SPACE: _Sign(ODD_SPACE, visible, _STYLE),
    Damage.PADDED: _Sign(_PADDING, str.strip, _PADDED_THROUGHOUT),
    Damage.SMALL_LETTER: _Sign(_ONE_SMALL_LETTER, str.upper, _PADDED_THROUGHOUT / 2),
    Damage.FOOTNOTE: _Sign(_FOOTNOTE, lambda text: text if "*" in (bare := text.rstrip("*†‡ -")) else bare, _STYLE),
}


def may_be_damaged(texts: pa.StringArray, sought: Sequence[Damage]) -> Bools:
    """The texts that `mended` need look at."""
    return matches(texts, "|".join(_SIGNS[damage].pattern for damage in sought))


def mended(text: str, sought: Sequence[Damage]) -> tuple[str, list[Damage]]:
    """The text as it was meant, and what was wrong with it."""
    found: list[Damage] = []
    for damage in sought:
        sign = _SIGNS[damage]
        if re.search(sign.pattern, text) and (better := sign.mend(text)) != text:
            text, found = better, [*found, damage]
    return text, found


def exceptional_damage(texts: pa.StringArray, counts: Ints, is_prose: bool) -> tuple[Damage, ...]:
    """The kinds that are not the way of a column with these values."""
    places, in_capitals = np.flatnonzero(may_be_damaged(texts, list(Damage))), _is_in_capitals(texts, counts)
    doubtful, counts, rows = texts.take(places), counts[places], counts.sum()

    def is_exception(damage: Damage, sign: _Sign) -> bool:
        if damage is Damage.SMALL_LETTER and not in_capitals:
            return False
        most = _STYLE_OF_PROSE if is_prose and damage is Damage.PADDED else sign.most
        return not len(places) or bool(counts[matches(doubtful, sign.pattern)].sum() <= 1 + most * rows)

    return tuple(damage for damage, sign in _SIGNS.items() if is_exception(damage, sign))


def has_spaces_anywhere(texts: pa.StringArray) -> bool:
    """As excerpts and generated tokens have: at either end about as often as beside it. Such spaces are no padding."""
    counts = [matches(texts, pattern).sum() for pattern in (r"^ \S", r"^\S \S", r"\S \S$", r"\S $")]
    return bool(min(counts) >= max(_FEWEST_SPACES, max(counts) / _ABOUT_AS_OFTEN))


def _is_in_capitals(texts: pa.StringArray, counts: Ints) -> bool:
    """Apart from slips, which are few or of many letters. One letter in many rows is a unit or a suffix."""
    rows, slips = counts.sum(), matches(texts, _ONE_SMALL_LETTER)
    if counts[matches(texts, "[a-z].*[a-z]")].sum() > _STYLE * rows or 2 * counts[matches(texts, "[A-Z]")].sum() < rows:
        return False
    letters = set(re.sub("[^a-z]", "", "".join(texts.filter(slips).to_pylist())))
    return bool(counts[slips].sum() <= 1 + _STYLE_OF_PROSE * len(letters) * rows)


def is_padded(texts: pa.StringArray) -> Bools:
    return matches(texts, _PADDING)


class PaddingSurvey:
    """Counts the padded cells of the columns that had too many for findings."""

    def __init__(self, columns: Sequence[Column], padded: Sequence[int]) -> None:
        self._columns, self._padded, self._counts = columns, padded, np.zeros((len(padded), 2), np.int64)

    def add(self, batch: Batch) -> None:
        for counts, column in zip(self._counts, self._padded, strict=True):
            if batch.has(column):
                counts += is_padded(batch.text(column)).sum(), len(batch)

    def merge(self, other: Self) -> None:
        self._counts += other._counts

    def problems(self, source: str | None) -> Iterator[Problem]:
        for (padded, rows), column in zip(self._counts.tolist(), self._padded, strict=True):
            if padded:
                name = self._columns[column].name
                reason = f"{name} is padded with spaces in {padded:,} of {rows:,} rows; trim the whole column"
                condition = f"regexp_matches({identifier(name)}::VARCHAR, '{_PADDING}')"
                yield Problem(name, Kind.TYPO, None, None, padded, reason, _SCORE, condition)
