"""Find the values that a text is a near spelling of, and say by what kind of edit."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from sqlad.arrays import Bools, Floats, Ints, ranks_in_runs
from sqlad.stats.hashing import KeyTable, keys_of

_NEAREST = 4
_COMMON = 300
_LONGEST = 400
_MOST_PAIRS = 20_000
_WORTH_SEEKING = 2.5e8
_MOST_ODDS = 20
_CHUNK = 50_000
_FEWER = 3
"""A misspelling is at least this many times rarer than the value that was meant."""
_NUMERALS = re.compile(r"[\d.,+-]")
_CODE_LETTERS = re.compile(r"([a-z])([A-Z]{1,2}\b)")
"""As in 'TypeA', where they are a word of their own."""
_ROMAN = re.compile("[ivx]+")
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


class _Forms(NamedTuple):
    texts: pa.StringArray
    folded: pa.StringArray
    """Without case, accents and spaces."""
    bare: pa.StringArray
    """Without punctuation too: what distances are measured on."""

    @classmethod
    def of(cls, texts: pa.StringArray) -> "_Forms":
        folded = pc.if_else(pc.less_equal(pc.binary_length(texts), _LONGEST), texts, "").fill_null("")
        # Unicode's classes take milliseconds to compile.
        is_ascii = pc.string_is_ascii(folded).false_count == 0
        spaces, marks = (r"\s+", "[^a-z0-9]+") if is_ascii else (r"[\pM\pZ\s]+", r"[^\pL\pN]+")
        folded = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(folded, "NFKD")), spaces, "")
        return cls(texts, folded, pc.replace_substring_regex(folded, marks, ""))

    def at(self, places: Ints) -> Iterator[tuple[str, str, str]]:
        return zip(*(array.take(places).to_pylist() for array in self), strict=True)


def _classify(wrong_forms: tuple[str, str, str], meant_forms: tuple[str, str, str]) -> tuple[Edit, float]:
    (wrong, wrong_folded, wrong_bare), (meant, meant_folded, meant_bare) = wrong_forms, meant_forms
    is_letter = len(meant_bare) == 1
    if wrong_folded == meant_folded:
        return Edit.CASE_OR_SPACE, 0.1 if is_letter else 1e-5
    wrong, meant = (_CODE_LETTERS.sub(r"\1 \2", text).lower().strip() for text in (wrong, meant))
    if _NUMERALS.sub("", wrong) == _NUMERALS.sub("", meant) and re.search(r"\d", meant):
        return Edit.DIGITS, 0.1
    if wrong_bare == meant_bare:
        return Edit.PUNCTUATION, 0.1 if is_letter else 2e-3
    # Only the words that differ count: 'grade A' and 'grade B' are no closer than 'A' and 'B'.
    words, others = _WORDS.findall(meant), _WORDS.findall(wrong)
    differing = [word for word in words if word not in others]
    if all(map(_ROMAN.fullmatch, set(others) ^ set(words))) and differing:
        return Edit.DIGITS, 0.1
    changed = sum(map(len, differing)) or len(meant) // 2
    distance = OSA.distance(wrong, meant)
    by_chance = max(0.3 * 0.12 ** max(changed - distance, 0), 2e-4)
    # Short codes mix letters and digits freely.
    if 2 < len(wrong) == len(meant) and any(a.isdigit() != b.isdigit() for a, b in zip(wrong, meant, strict=True)):
        return Edit.DIGIT_FOR_LETTER, max(by_chance / 10, 2e-4)
    if distance == 1:
        return Edit.ONE, by_chance
    # No finger slips from 'active' to 'inactive', or from one word to another.
    if wrong.endswith(meant) or (len(differing) == 1 and 3 * distance > 2 * changed > 6):
        return Edit.SEVERAL, 1.0
    # 'North' and 'South' are two edits apart.
    return Edit.SEVERAL, max(by_chance, 0.03) if len(differing) == 1 and 3 * distance >= changed else by_chance


def edit_between(wrong: str, meant: str) -> tuple[Edit, float]:
    """For two texts that differ in their letters or digits: the edit, and the chance that real values are as close."""
    if OSA.distance(wrong.lower(), meant.lower()) > (len(meant) + 1) // 3:
        return Edit.SEVERAL, 1.0
    return _classify((wrong, wrong, wrong), (meant, meant, meant))


class Speller:
    """Edits are sought among a category's commonest values; other case, spacing or punctuation among all of them."""

    def __init__(self, texts: pa.StringArray, counts: Ints) -> None:
        """`texts` are the values, commonest first."""
        self._forms, self._counts, self._spellings = _Forms.of(texts), counts, KeyTable()
        self._commonest_spelling = np.append(self._spellings.add(keys_of(self._forms.bare))[1], -1)
        # Where values are mostly rare, one more is no surprise, however close it is to another.
        least = max(_FEWER, counts.sum() * (1 / counts).sum() / _WORTH_SEEKING)
        self._common = self._forms.bare[: min(_COMMON, int(np.count_nonzero(counts >= least)))].to_pylist()
        # Nor can a value be shown to be a typo, however close, if a few rows hold it and none is common.
        self._most_copies = max(2, _MOST_ODDS * counts[0] / (1 / counts).sum())
        self.peer_count = min(_COMMON // 2, int(np.count_nonzero(counts > 1)))

    def among_values(self) -> Near:
        return self._nearest(self._forms, self._counts)

    def of_new(self, texts: pa.StringArray) -> Near:
        return self._nearest(_Forms.of(texts), np.zeros(len(texts), np.int64))

    def peers(self) -> Near:
        """Close pairs among the first `peer_count` values that are about as common as each other."""
        bare = self._forms.bare[: self.peer_count].to_pylist()
        rarer, commoner, _ = _close(bare, bare)
        alike = (rarer > commoner) & (self._counts[rarer] * _FEWER > self._counts[commoner])
        return self._classified(self._forms, rarer[alike], commoner[alike])

    def _nearest(self, forms: _Forms, counts: Ints) -> Near:
        twins = self._commonest_spelling[self._spellings.find(keys_of(forms.bare))]
        wrong = np.flatnonzero(
            (twins >= 0) & (pc.binary_length(forms.bare).to_numpy() > 0) & (counts < self._counts[twins])
        )
        found = [np.stack([wrong, twins[wrong], np.zeros_like(wrong)])]
        first_rare = int(np.count_nonzero(counts > self._most_copies))
        for start in range(first_rare, len(counts) if self._common else 0, _CHUNK):
            pairs = np.stack(_close(forms.bare[start : start + _CHUNK].to_pylist(), self._common))
            pairs[0] += start
            wrong, meant, distances = pairs
            found.append(pairs[:, (distances > 0) & (counts[wrong] * _FEWER <= self._counts[meant])])
        pairs = np.concatenate(found, axis=1)
        pairs = pairs[:, np.lexsort(pairs[[1, 2, 0]])]
        pairs = pairs[:, ranks_in_runs(pairs[0]) < _NEAREST]
        if counts.any():
            pairs = pairs[:, np.lexsort(pairs[1:])[:_MOST_PAIRS]]
        return self._classified(forms, pairs[0], pairs[1])

    def _classified(self, forms: _Forms, wrong: Ints, meant: Ints) -> Near:
        classes = list(map(_classify, forms.at(wrong), self._forms.at(meant)))
        edits, by_chance = np.array(classes).reshape(-1, 2).T
        return Near(wrong, meant, edits.astype(np.int64), by_chance)


def _close(texts: Sequence[str], known: Sequence[str]) -> tuple[Ints, Ints, Ints]:
    """The pairs that differ in at most a third of the known text's letters, and their distances."""
    lengths = np.array([len(text) for text in known], np.int16)
    distances = process.cdist(texts, known, scorer=OSA.distance, dtype=np.int16)
    rows, columns = np.nonzero(distances <= np.minimum((lengths + 1) // 3, lengths - 1))
    return rows, columns, distances[rows, columns].astype(np.int64)
