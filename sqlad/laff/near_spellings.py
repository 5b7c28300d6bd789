"""Find the values that a text is a near spelling of, and say by what kind of edit."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from sqlad.arrays import Bools, Floats, Ints

NEAREST = 4
_COMMON = 300
_LONGEST = 400
_MOST_PAIRS = 20_000
_CHUNK = 50_000
_FEWER = 3
"""A misspelling is at least this many times rarer than the value that was meant."""
_PUNCTUATION = re.compile(r"[\W_]")
_NUMERALS = re.compile(r"[\d.,+-]")
_WORDS = re.compile(r"[^\W_]+|[^\w\s]|_")


class Edit(IntEnum):
    CASE_OR_SPACE = 0
    PUNCTUATION = 1
    DIGITS = 2
    DIGIT_FOR_LETTER = 3
    ONE = 4
    SEVERAL = 5


class Near(NamedTuple):
    """Pairs of a text and a value's code."""

    wrong: Ints
    meant: Ints
    edits: Ints
    by_chance: Floats
    """That two real values are this close, before the column's own values are looked at."""

    def where(self, kept: Bools) -> "Near":
        return Near._make(array[kept] for array in self)


def _fold(text: str) -> str:
    """Without case, accents and spaces."""
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return "".join(text.lower().split())


def _bare(text: str | None) -> str:
    """What distances are measured on."""
    return _PUNCTUATION.sub("", _fold(text)) if text and len(text) <= _LONGEST else ""


@lru_cache(maxsize=1 << 14)
def _classify(wrong: str, meant: str) -> tuple[Edit, float]:
    is_letter = len(_bare(meant)) == 1
    if _fold(wrong) == _fold(meant):
        return Edit.CASE_OR_SPACE, 0.1 if is_letter else 1e-5
    wrong, meant = wrong.lower().strip(), meant.lower().strip()
    if _NUMERALS.sub("", wrong) == _NUMERALS.sub("", meant) and re.search(r"\d", meant):
        return Edit.DIGITS, 0.1
    if _bare(wrong) == _bare(meant):
        return Edit.PUNCTUATION, 0.1 if is_letter else 2e-3
    # Only the words that differ count: 'grade A' and 'grade B' are no closer than 'A' and 'B'.
    others = _WORDS.findall(wrong)
    changed = sum(len(word) for word in _WORDS.findall(meant) if word not in others) or len(meant) // 2
    distance = OSA.distance(wrong, meant)
    by_chance = max(0.3 * 0.12 ** max(changed - distance, 0), 2e-4)
    if len(wrong) == len(meant) and any(a.isdigit() != b.isdigit() for a, b in zip(wrong, meant, strict=True)):
        return Edit.DIGIT_FOR_LETTER, max(by_chance / 10, 2e-4)
    if distance == 1:
        return Edit.ONE, by_chance
    # 'North' and 'South' are two edits apart.
    return Edit.SEVERAL, max(by_chance, 0.03) if 3 * distance >= changed else by_chance


class Speller:
    """Edits are sought among a category's commonest values; other case, spacing or punctuation among all of them."""

    def __init__(self, texts: Sequence[str | None], counts: Ints) -> None:
        """`texts` are the values, commonest first."""
        self._texts, self._counts, self._bare = texts, counts, [_bare(text) for text in texts]
        self._commonest_spelling = {bare: code for code, bare in reversed(list(enumerate(self._bare))) if bare}
        self._common = self._bare[: min(_COMMON, int(np.count_nonzero(counts >= _FEWER)))]
        self.peer_count = min(_COMMON // 2, int(np.count_nonzero(counts > 1)))

    def among_values(self) -> Near:
        return self._nearest(self._texts, self._bare, self._counts)

    def of_new(self, texts: Sequence[str | None]) -> Near:
        return self._nearest(texts, [_bare(text) for text in texts], np.zeros(len(texts), np.int64))

    def peers(self) -> Near:
        """Close pairs among the first `peer_count` values that are about as common as each other."""
        rarer, commoner, _ = _close(self._bare[: self.peer_count], self._bare[: self.peer_count])
        alike = (rarer > commoner) & (self._counts[rarer] * _FEWER > self._counts[commoner])
        return self._classified(self._texts, rarer[alike], commoner[alike])

    def _nearest(self, texts: Sequence[str | None], bare: Sequence[str], counts: Ints) -> Near:
        twins = np.array([self._commonest_spelling.get(text, -1) for text in bare], np.int64)
        wrong = np.flatnonzero((twins >= 0) & (counts < self._counts[twins]))
        found = [np.stack([wrong, twins[wrong], np.zeros_like(wrong)])]
        for start in range(0, len(bare), _CHUNK):
            pairs = np.stack(_close(bare[start : start + _CHUNK], self._common))
            pairs[0] += start
            wrong, meant, distances = pairs
            found.append(pairs[:, (distances > 0) & (counts[wrong] * _FEWER <= self._counts[meant])])
        pairs = np.concatenate(found, axis=1)
        pairs = pairs[:, np.lexsort(pairs[[1, 2, 0]])]
        pairs = pairs[:, np.arange(pairs.shape[1]) - np.searchsorted(pairs[0], pairs[0]) < NEAREST]
        if counts.any():
            pairs = pairs[:, np.lexsort(pairs[1:])[:_MOST_PAIRS]]
        return self._classified(texts, pairs[0], pairs[1])

    def _classified(self, texts: Sequence[str | None], wrong: Ints, meant: Ints) -> Near:
        classes = [_classify(texts[a], self._texts[b]) for a, b in zip(wrong.tolist(), meant.tolist(), strict=True)]
        edits, by_chance = np.array(classes).reshape(-1, 2).T
        return Near(wrong, meant, edits.astype(np.int64), by_chance)


def _close(texts: Sequence[str], known: Sequence[str]) -> tuple[Ints, Ints, Ints]:
    """The pairs that differ in at most a third of the known text's letters, and their distances."""
    lengths = np.array([len(text) for text in known], np.int16)
    distances = process.cdist(texts, known, scorer=OSA.distance, dtype=np.int16)
    rows, columns = np.nonzero(distances <= np.minimum((lengths + 1) // 3, lengths - 1))
    return rows, columns, distances[rows, columns].astype(np.int64)
