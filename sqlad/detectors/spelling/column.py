"""What is known of the spelling in one column, and what that says of a text. The text alone decides here."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Floats, within
from sqlad.caching import cached
from sqlad.detectors.spelling.channel import Vocabulary
from sqlad.detectors.spelling.dictionary import unlisted_relatives
from sqlad.detectors.spelling.garbled import Damage, may_be_damaged, mended
from sqlad.detectors.spelling.proofs import TypoProcess
from sqlad.detectors.spelling.row_evidence import Witness
from sqlad.detectors.spelling.variants import Difference, Spellings, Variant
from sqlad.detectors.spelling.words import Cut, WordScreen, worst_words
from sqlad.errors import require
from sqlad.findings.blame import BAR
from sqlad.text.similarity import shared_start

_NEGLIGIBLE = 0.15
"""Lower odds are dropped. Lower lets a row's other cells show more typos, and takes longer."""
_DAMAGED_ODDS = 30.0
"""Of damage with no proven repair. Higher takes the blame from the cell's neighbours more often."""
_UNMENDABLE = {Damage.LOST, Damage.CONTROL, Damage.SMALL_LETTER}
_NEAR = "a near spelling of"
_MOST_SLIPS = 3
"""With more rows and no twin, a small letter or a no-break space is part of a name, as in 'AfDB'."""
_OF_A_WORD = 2.0
"""A word's odds are divided by this, since no other cell speaks for it. Higher flags fewer rare names."""
_REACH = 30
"""The most characters of free text that are quoted on either side of the damage."""


class Cause(Enum):
    DAMAGE = auto()
    VARIANT = auto()
    TYPO = auto()
    WORD = auto()


class Doubt(NamedTuple):
    cause: Cause
    odds: float
    suggested: str | None
    relation: str
    """How the text stands to the suggestion, such as 'a near spelling of'."""
    is_proven: bool = False
    meant: int = -1
    """The place of the suggestion among the values or, for a word, among the words."""
    copies: int = 0
    """The training rows that have the text."""
    confidence: float = 1.0
    part: tuple[str, str | None] | None = None
    """The damaged word, and what it should be."""


@dataclass(frozen=True)
class ColumnSpelling:
    column: int
    sought: tuple[Damage, ...]
    """What is not the column's way."""
    words: Vocabulary | None = None
    values: Vocabulary | None = None
    """This and the rest are for a category."""
    by_row: Floats = field(default_factory=lambda: np.empty(0))
    """For each value that repeats, what its rows said for its being a typo. One-offs are asked row by row."""
    variants: tuple[tuple[int, Variant], ...] = ()
    witnesses: tuple[Witness, ...] = ()
    rows: int = 0
    """Zero if the values were counted in a sample only."""
    cut: Cut = field(default_factory=Cut)

    def __post_init__(self) -> None:
        size = len(self.values.texts) if self.values else 0
        require(within([(wrong, variant.meant) for wrong, variant in self.variants], size), "a spelling's group")
        require(self.by_row.shape == (size,), "a column's spelling")

    @cached
    def process(self) -> TypoProcess:
        assert self.values
        return TypoProcess.of(self.values.odds > 1, self.values.counts)

    @cached
    def known_doubts(self) -> dict[int, Doubt]:
        """By the value's place."""
        return self._doubts(self.values.texts, are_known=True) if self.values else {}

    def may_doubt(self, texts: pa.StringArray) -> Bools:
        """A quick test, for a column that is no category."""
        found = may_be_damaged(texts, self.sought)
        return found | self._screen.may_hold_a_typo(texts) if self.words else found

    @cached
    def _screen(self) -> WordScreen:
        assert self.words
        return WordScreen(self.words, self.cut, _NEGLIGIBLE * _OF_A_WORD)

    def doubts(self, texts: pa.StringArray) -> dict[int, Doubt]:
        """By the place in `texts`, which has no NULL."""
        places = self.values.find(texts) if self.values else np.full(len(texts), -1)
        new, known = np.flatnonzero(places < 0), np.flatnonzero(places >= 0)
        found = {int(new[at]): doubt for at, doubt in self._doubts(texts.take(new), are_known=False).items()}
        pairs = zip(known.tolist(), places[known].tolist(), strict=True)
        return found | {at: self.known_doubts[place] for at, place in pairs if place in self.known_doubts}

    @cached
    def _spellings(self) -> Spellings:
        assert self.values
        return Spellings(self.values.texts.to_pylist(), self.values.counts.tolist())

    @cached
    def _variants(self) -> dict[int, Variant]:
        return dict(self.variants)

    def _doubts(self, texts: pa.StringArray, are_known: bool) -> dict[int, Doubt]:
        """Of two causes for one text, the later and plainer one explains it."""
        if not len(texts):
            return {}
        counts = self.values.counts if self.values and are_known else np.zeros(len(texts), np.int64)
        found: dict[int, Doubt] = {}
        for doubts in self._in_words(texts, counts), self._typos(texts, counts), self._as_variants(texts, counts):
            for at, doubt in doubts.items():
                odds = found[at].odds if at in found else 0.0
                if doubt.odds >= max(_NEGLIGIBLE, min(odds, BAR)):
                    found[at] = doubt._replace(odds=max(odds, doubt.odds), copies=int(counts[at]))
        for at, doubt in self._damaged(texts, counts).items():
            other = found.get(at)
            says_more = other and other.odds >= BAR and other.meant >= 0 and other.cause is not Cause.WORD
            if other and says_more and (other.is_proven or not doubt.is_proven):
                doubt = other._replace(odds=max(other.odds, doubt.odds))
            found[at] = doubt
        return found

    def _damaged(self, texts: pa.StringArray, counts: np.ndarray) -> dict[int, Doubt]:
        places, found = np.flatnonzero(may_be_damaged(texts, self.sought)), {}
        for at, text in zip(places.tolist(), texts.take(places).to_pylist(), strict=True):
            meant, damages = mended(text, self.sought)
            is_a_name = {*damages} <= {Damage.SMALL_LETTER, Damage.ODD_SPACE} and counts[at] > _MOST_SLIPS
            if damages and meant and not is_a_name:
                word, is_lost = _word_at(text, shared_start(text, meant)), not _UNMENDABLE.isdisjoint(damages)
                # A footnote's mark may mean something.
                is_proven = not is_lost and Damage.FOOTNOTE not in damages
                relation = min(damages, key=lambda damage: damage not in _UNMENDABLE)
                suggested, better = (None, None) if is_lost else (meant, mended(word, self.sought)[0])
                found[at] = Doubt(Cause.DAMAGE, _DAMAGED_ODDS, suggested, relation, is_proven, part=(word, better))
        return found

    def _as_variants(self, texts: pa.StringArray, counts: np.ndarray) -> dict[int, Doubt]:
        if not self.values:
            return {}
        variants = self._variants if counts.any() else dict(enumerate(map(self._spellings.of_new, texts.to_pylist())))
        found = {}
        for at, variant in variants.items():
            if variant:
                meant, suggested = self._clean_form(variant.meant)
                text = texts[at].as_py()
                if Damage.PADDED in self.sought or text.strip() != suggested.strip():
                    is_proven = variant.is_proven and meant == variant.meant
                    found[at] = Doubt(Cause.VARIANT, variant.odds, suggested, variant.difference, is_proven, meant)
        return found

    def _typos(self, texts: pa.StringArray, counts: np.ndarray) -> dict[int, Doubt]:
        if not self.values:
            return {}
        guesses, found = self.values.guess(texts), {}
        odds = guesses.odds * (self.by_row if counts.any() else 1)
        for at in np.flatnonzero(odds >= _NEGLIGIBLE).tolist():
            meant, suggested = self._clean_form(int(guesses.meant[at]))
            if suggested != texts[at].as_py():
                share = float(guesses.shares[at])
                found[at] = Doubt(Cause.TYPO, float(odds[at]), suggested, _NEAR, meant=meant, confidence=share)
        return found

    def _clean_form(self, place: int) -> tuple[int, str]:
        """The value that the one at this place stands for, which is mostly itself."""
        assert self.values
        if self.values.odds[place] * self.by_row[place] >= BAR and place not in self._winners:
            place = int(self.values.meant[place])
        variant = self._variants.get(place)
        if variant and variant.odds >= BAR and variant.difference is not Difference.ABBREVIATION:
            place = variant.meant
        return place, mended(self.values.texts[place].as_py(), self.sought)[0]

    @cached
    def _winners(self) -> set[int]:
        """The clean forms that are rarer than a dirty one, and so look like its typo."""
        assert self.values
        return {variant.meant for wrong, variant in self.variants if self.values.meant[variant.meant] == wrong}

    def _in_words(self, texts: pa.StringArray, counts: np.ndarray) -> dict[int, Doubt]:
        if not self.words:
            return {}
        guesses, words, places = worst_words(self.words, texts, self.cut)
        # A slip seldom gives a value that repeats. Among English words, a real one that is unlisted is rare too.
        repeats = np.maximum(counts[places], 1) ** (1 + unlisted_relatives(self.words.unlisted))
        odds, found = guesses.odds / _OF_A_WORD / repeats, {}
        for at in np.flatnonzero(odds >= _NEGLIGIBLE).tolist():
            word, meant, text = words[at], int(guesses.meant[at]), texts[places[at]].as_py()
            right = _in_the_case_of(word, self.words.texts[meant].as_py())
            suggested = re.sub(rf"(?<![^\W_]){word}(?![^\W_])", right, text, count=1)
            share, part = float(guesses.shares[at]), (word, right)
            found[int(places[at])] = Doubt(Cause.WORD, float(odds[at]), suggested, _NEAR, False, meant, 0, share, part)
        return found


def _in_the_case_of(model: str, word: str) -> str:
    capitals = sum(map(str.isupper, model))
    return word.upper() if 2 * capitals > len(model) else word.capitalize() if capitals else word


def _word_at(text: str, place: int) -> str:
    """With the padding beside it, if that is what lies at the place."""
    before, after = text[max(place - _REACH, 0) : place], text[place : place + _REACH]
    ending = re.findall(r"\S*\s*\Z" if after.isspace() else r"\S*\Z", before, re.ASCII)[0]
    return str(ending + re.findall(r"\s*\S*", after, re.ASCII)[0])
