"""Texts that are one edit apart, and texts that abbreviate others.

Neighbours are found by hashing, as in FastSS (Bocek, Hunt and Stiller, 2007), so the cost is linear in the characters.
A text's hash is sum(code[i] * B**i) modulo 2**64, from which that of each of its edits follows in a few steps.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Ints, Keys
from sqlad.stats.hashing import KeyTable

LONGEST = 256
"""Longer texts have no neighbours. They are seldom typed twice, and would take most of the time."""
_BASE = 0x9E3779B97F4A7C15
_POWERS = np.array([pow(_BASE, power, 2**64) for power in range(LONGEST + 2)], np.uint64)
_INVERSE, _WILDCARD = np.uint64(pow(_BASE, -1, 2**64)), np.uint64(2**21)
_IDEOGRAPHS = 0x2E80


class Edit(IntEnum):
    """What turns a known text into its neighbour."""

    INSERTION = 0
    DELETION = 1
    SWAP = 2
    SUBSTITUTION = 3


class Sort(IntEnum):
    """Of a character. An ideograph counts as a digit, since each one changes the meaning."""

    SMALL = 0
    CAPITAL = 1
    DIGIT = 2
    OTHER = 3


def _sort_of(character: str) -> Sort:
    if character.isalpha():
        return Sort.CAPITAL if character.isupper() else Sort.SMALL
    return Sort.DIGIT if character.isdigit() else Sort.OTHER


_SORTS = np.array([*(_sort_of(chr(code)) for code in range(_IDEOGRAPHS)), Sort.DIGIT], np.int8)


class Characters:
    """Texts in a row, each followed by one place for its end. Arrays have the shape (places,) unless said otherwise."""

    def __init__(self, texts: Sequence[str]) -> None:
        texts = [text if len(text) <= LONGEST else "" for text in texts]
        self.lengths: Ints = np.fromiter(map(len, texts), np.int64, len(texts))
        self.starts: Ints = np.cumsum(self.lengths + 1) - self.lengths - 1
        """Like `lengths`, of shape (texts,)."""
        self.owners: Ints = np.repeat(np.arange(len(texts)), self.lengths + 1)
        self.offsets: Ints = np.arange(len(self.owners)) - self.starts[self.owners]
        self.is_end = self.offsets == self.lengths[self.owners]
        self.points = points = np.frombuffer("\0".join([*texts, ""]).encode("utf-32-le"), np.uint32)
        self.sorts = _SORTS[np.minimum(points, _IDEOGRAPHS)]
        self._codes = (points + ~self.is_end).astype(np.uint64)
        self._powers = _POWERS[self.offsets]
        terms = self._codes * self._powers
        before = np.cumsum(terms) - terms
        self._before = before - before[self.starts][self.owners]
        self.hashes: Keys = self._before[self.is_end]
        """Shape (texts,)."""
        self._from = self.hashes[self.owners] - self._before
        self._after = self._from - terms

    def undone(self, edit: Edit) -> tuple[Ints, Keys]:
        """The places where the edit could have been made, and the hash before it. A lost character is a wildcard."""
        places, wildcard = ~self.is_end, self._before + _WILDCARD * self._powers
        if edit is Edit.INSERTION:
            hashes = self._before + self._after * _INVERSE
        elif edit is Edit.DELETION:
            places, hashes = self.lengths[self.owners] > 0, wildcard + self._from * _POWERS[1]
        elif edit is Edit.SWAP:
            step = np.roll(self._codes, -1) - self._codes
            places &= ~np.roll(self.is_end, -1) & (step != 0)
            hashes = self._before + self._from + step * (self._powers - self._powers * _POWERS[1])
        else:
            hashes = wildcard + self._after
        return np.flatnonzero(places), hashes[places]


class Neighbours(NamedTuple):
    """The ways in which known texts turn into others. All arrays have one length."""

    texts: Ints
    known: Ints
    edits: Ints
    places: Ints
    """Among the known `Characters`. An insertion comes before its place."""
    typed: Ints
    """The place, among the other texts' `Characters`, of what was inserted or substituted."""


class EditIndex:
    """Of known texts that differ in one and the same place, only the first is found. So the commonest go first."""

    def __init__(self, known: Characters) -> None:
        self._known, self._whole, self._wild = known, KeyTable(), KeyTable()
        self._whole_texts = self._whole.add(known.hashes)[1]
        places, hashes = known.undone(Edit.SUBSTITUTION)
        self._wild_texts = known.owners[places[self._wild.add(hashes)[1]]]

    def neighbours(self, texts: Characters) -> Neighbours:
        """
        >>> found = EditIndex(Characters(["Lyon", "Bonn"])).neighbours(Characters(["Lyno", "Bon", "Paris"]))
        >>> [(int(text), int(known), Edit(edit).name) for text, known, edit, *_ in zip(*found)]
        [(1, 1, 'DELETION'), (1, 1, 'DELETION'), (0, 0, 'SWAP')]
        """
        parts = []
        for edit in Edit:
            is_wild = edit in (Edit.DELETION, Edit.SUBSTITUTION)
            table, numbered = (self._wild, self._wild_texts) if is_wild else (self._whole, self._whole_texts)
            places, hashes = texts.undone(edit)
            found = table.find(hashes)
            places, known = places[found >= 0], numbered[found[found >= 0]]
            kept = (self._known.hashes[known] != texts.hashes[texts.owners[places]]) & (self._known.lengths[known] > 0)
            places, known = places[kept], known[kept]
            there = self._known.starts[known] + texts.offsets[places]
            parts.append((texts.owners[places], known, np.full(len(known), edit), there, places))
        return Neighbours(*(np.concatenate(arrays).astype(np.int64) for arrays in zip(*parts, strict=True)))


def shared_start(one: str, other: str) -> int:
    """How many characters they begin alike with."""
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def shortens(short: str, word: str) -> bool:
    """Whether `short` is `word` with letters left out, though not its first.

    >>> shortens("apt", "apartment"), shortens("rd", "road"), shortens("ave", "street")
    (True, True, False)
    """
    letters = iter(word)
    return len(short) < len(word) and short[:1] == word[:1] and all(letter in letters for letter in short)
