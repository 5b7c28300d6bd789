"""Which rare values are misspellings of common ones.

Two things are weighed: how often the table's cells are mistyped, and how often two real values of the column are this
close. Among product numbers most are, so a rare one beside a common one is no typo; among city names hardly any are.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from sqlad.arrays import Codes, Floats, Ints, sums
from sqlad.errors import require
from sqlad.laff.tune import T
from sqlad.laff.variables import Variable

NEAREST = 4
_COMMON = 300
_LONGEST = 400
_CLASS_SIZE = 8
_MANY_COPIES = 100
_MOST_PAIRS = 20_000
_FEWER = T("fewer", 3.0)
"""A misspelling is at least this many times rarer than the value that was meant."""
_PUNCTUATION = re.compile(r"[\W_]")
_WORDS = re.compile(r"[^\W_]+|[^\w\s]|_")


class Edit(IntEnum):
    CASE_OR_SPACE = 0
    DIGITS = 1
    DIGIT_FOR_LETTER = 2
    ONE = 3
    SEVERAL = 4
    PUNCTUATION = 5


_SHARE_OF_TYPOS = np.array([0.25, 0.05, 0.25, 0.25, 0.1, 0.1])


@dataclass(frozen=True)
class Spelling:
    """What is known of one category's spellings."""

    wrong: Codes
    meant: Codes
    rates: Floats
    """For each pair, the chance that `meant` is turned into `wrong`, on the scale of the other error rates."""
    typo_rate: float
    close_pairs: Floats
    """For each kind of edit, how many pairs of real values differ by it..."""
    pairs: float
    """...out of this many."""
    vouched_for: Codes
    """Rare values that look like typos, but together make up a class of rows."""

    def __post_init__(self) -> None:
        require(self.rates.ndim == 1 and self.wrong.shape == self.meant.shape == self.rates.shape, "misspellings")
        require(self.close_pairs.shape == (len(Edit),), "misspellings")
        numbers = np.concatenate([self.rates, self.close_pairs, [self.typo_rate, self.pairs]])
        require(np.isfinite(numbers).all() and (numbers >= 0).all(), "misspellings")

    def of_new(self, texts: Sequence[str | None], variable: Variable) -> tuple[Ints, Ints, Floats]:
        """The same three arrays for values that training did not see."""
        near = _near_pairs(texts, variable.texts[:_COMMON].to_pylist())
        return near.wrong, near.meant, self.typo_rate * _telling(near, self.close_pairs, self.pairs)


class _Near(NamedTuple):
    wrong: Ints
    meant: Ints
    edits: Ints
    by_chance: Floats
    """That two real values are this close, before the column's own values are looked at."""


def _fold(text: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return "".join("".join(letters).lower().split())


def _bare(text: str | None) -> str:
    """What distances are measured on."""
    return _PUNCTUATION.sub("", _fold(text)) if text and len(text) <= _LONGEST else ""


@lru_cache(maxsize=1 << 14)
def _classify(wrong: str, meant: str) -> tuple[Edit, float]:
    if _fold(wrong) == _fold(meant):
        return Edit.CASE_OR_SPACE, 1e-5 if len(_fold(meant)) > 1 else 0.1
    wrong, meant = wrong.lower().strip(), meant.lower().strip()
    if re.sub(r"[\d.,+-]", "", wrong) == re.sub(r"[\d.,+-]", "", meant) and re.search(r"\d", meant):
        return Edit.DIGITS, 0.1
    if _bare(wrong) == _bare(meant):
        return Edit.PUNCTUATION, 2e-3 if len(_bare(meant)) > 1 else 0.1
    # Only the words that differ count: 'grade A' and 'grade B' are no closer than 'A' and 'B'.
    words, others = _WORDS.findall(meant), _WORDS.findall(wrong)
    changed = sum(len(word) for word in words if word not in others) or len(meant) // 2
    distance = OSA.distance(wrong, meant)
    by_chance = max(0.3 * 0.12 ** max(changed - distance, 0), 2e-4)
    if len(wrong) == len(meant) and any(a.isdigit() != b.isdigit() for a, b in zip(wrong, meant, strict=True)):
        return Edit.DIGIT_FOR_LETTER, max(by_chance / 10, 2e-4)
    return Edit.ONE if distance == 1 else Edit.SEVERAL, by_chance


def _near_pairs(texts: Sequence[str | None], common: Sequence[str | None], counts: Ints | None = None) -> _Near:
    """For each text, its nearest few among `common`. With `counts`, among those that are far more common than it."""
    folded, known = ([_bare(text) for text in side] for side in (texts, common))
    lengths, known_lengths = (np.array([len(text) for text in side], np.int16) for side in (folded, known))
    distances = process.cdist(folded, known, scorer=OSA.distance, dtype=np.int16)
    near = (distances <= np.minimum((known_lengths + 1) // 3, known_lengths - 1)) & (lengths > 0)[:, None]
    if counts is not None:
        near &= counts[:, None] * _FEWER <= counts[: len(common)]
    wrong, meant = np.nonzero(near)
    order = np.lexsort((distances[wrong, meant], wrong))
    wrong, meant = wrong[order], meant[order]
    nearest = np.flatnonzero(np.arange(len(wrong)) - np.searchsorted(wrong, wrong) < NEAREST)
    if counts is not None:
        nearest = nearest[np.lexsort((meant[nearest], distances[wrong[nearest], meant[nearest]]))][:_MOST_PAIRS]
    return _classified(wrong[nearest], meant[nearest], texts, common)


def _classified(wrong: Ints, meant: Ints, texts: Sequence[str | None], common: Sequence[str | None]) -> _Near:
    classes = np.array([_classify(texts[a], common[b]) for a, b in zip(wrong.tolist(), meant.tolist(), strict=True)])
    edits, by_chance = classes.reshape(-1, 2).T
    return _Near(wrong, meant, edits.astype(np.int64), by_chance)


def _telling(near: _Near, close_pairs: Floats, pairs: float) -> Floats:
    """How much likelier each pair is as a typo than as two real values."""
    between_real_values = (close_pairs[near.edits] + 1) / (pairs + 1 / near.by_chance)
    return _SHARE_OF_TYPOS[near.edits] / np.where(near.edits == Edit.DIGITS, near.by_chance, between_real_values)


class _Column:
    """One category while the typo rates are estimated."""

    def __init__(self, variable: Variable, counts: Ints) -> None:
        self.counts, self.trust = counts, np.ones(len(counts))
        texts = variable.texts.to_pylist()
        common = texts[: min(_COMMON, int(np.count_nonzero(counts >= _FEWER)))]
        self.near = _near_pairs(texts, common, counts)
        self.peers = _peers(texts[: min(_COMMON // 2, int(np.count_nonzero(counts > 1)))], counts)
        self.peer_count = min(len(texts), _COMMON // 2, int(np.count_nonzero(counts > 1)))
        self.trust[self.near.wrong] = 0.5
        self.is_vouched_for = np.zeros(len(counts), np.bool_)

    @property
    def typos(self) -> Floats:
        """The rows that each value adds to the count of typos. Its copies count for less than separate mistakes."""
        return (1 - self.trust) * np.sqrt(self.counts)

    def clear_classes(self, values: Codes, others: Codes) -> None:
        """Slips fall anywhere. Near spellings that fill the rows of one value of another column belong to it."""
        slips = np.zeros(len(self.counts), np.bool_)
        slips[self.near.wrong[self.near.edits != Edit.CASE_OR_SPACE]] = True
        suspect = (slips & (self.trust < 0.9))[values]
        if len(np.unique(values[suspect])) < _CLASS_SIZE:
            return
        for other in others + 1:
            inside, sizes = sums(other, suspect), np.bincount(other)
            for value in np.flatnonzero((inside >= _CLASS_SIZE) & (inside >= 0.8 * sizes) & (suspect.mean() < 0.2)):
                if len(spelled := np.unique(values[suspect & (other == value)])) >= _CLASS_SIZE:
                    self.is_vouched_for[spelled] = True
        self.near = _Near._make(array[~self.is_vouched_for[self.near.wrong]] for array in self.near)

    def fit(self, typos_elsewhere: float) -> Spelling:
        near, peers, counts, rows = self.near, self.peers, self.counts, self.counts.sum()
        both_real = self.trust[peers.wrong] * self.trust[peers.meant]
        close_pairs = np.bincount(peers.edits, both_real, len(Edit)).astype(np.float64)
        pairs = float(self.trust[: self.peer_count].sum() ** 2 / 2)
        typos = self.typos.sum() / 2 + typos_elsewhere / 2 + 1
        rates = (typos - self.typos[near.wrong] / 2) / (rows + 200) * _telling(near, close_pairs, pairs)
        # Real values come at count n in proportion to 1 / n, and copies of one typo fall off faster.
        copies = counts[near.wrong]
        real_values = (self.trust / counts).sum() + self.trust.sum() / np.log(rows + 2)
        odds = (
            rates
            * counts[near.meant]
            / real_values
            / copies
            / np.where(near.edits == Edit.CASE_OR_SPACE, 1, 1 + copies / _MANY_COPIES)
        )
        self.trust = 1 / (1 + np.bincount(near.wrong, odds, len(counts)))
        rates = np.where(copies > 1, odds * (copies - 1) / counts[near.meant], rates)
        kept = odds > np.where(copies > 2, T("keep", 1.0), 1e-3)
        wrong, meant = near.wrong[kept].astype(np.int32), near.meant[kept].astype(np.int32)
        return Spelling(
            wrong,
            meant,
            rates[kept],
            float(typos / (rows + 200)),
            close_pairs,
            pairs,
            np.flatnonzero(self.is_vouched_for).astype(np.int32),
        )


def _peers(texts: Sequence[str | None], counts: Ints) -> _Near:
    """Close pairs among values that are about as common as each other."""
    folded = [_bare(text) for text in texts]
    lengths = np.array([len(text) for text in folded], np.int16)
    near = process.cdist(folded, folded, scorer=OSA.distance) <= np.minimum((lengths + 1) // 3, lengths - 1)
    rarer, commoner = np.nonzero(np.tril(near & (lengths > 0)[:, None], -1))
    alike = counts[rarer] * _FEWER > counts[commoner]
    return _classified(rarer[alike], commoner[alike], texts, texts)


def learn_spellings(
    variables: Sequence[Variable], counts: Sequence[Ints], may_be_mistyped: Sequence[bool], sample: Codes
) -> tuple[list[Spelling | None], list[Floats]]:
    """Each variable's spellings, and the chance that each of its values is a real one."""
    columns = {i: _Column(variables[i], counts[i]) for i in range(len(variables)) if may_be_mistyped[i]}
    spellings: list[Spelling | None] = [None] * len(variables)
    for turn in range(8):
        typos = {number: column.typos.sum() for number, column in columns.items()}
        for number, column in columns.items():
            if turn == 4:
                column.clear_classes(sample[:, number], np.delete(sample, number, axis=1).T)
            spellings[number] = column.fit((sum(typos.values()) - typos[number]) / max(len(columns) - 1, 1))
    return spellings, [columns[i].trust if i in columns else np.ones(len(counts[i])) for i in range(len(variables))]
