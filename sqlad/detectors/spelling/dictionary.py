"""What a dictionary says of two texts that are one edit apart, where the commoner has an English word.

A typo seldom makes another English word. A real relative is one as often as the column's other words are. So the odds
of a real relative change by

    P(listed | real) / P(listed | typo)     or     P(unlisted | real) / P(unlisted | typo)

In a column of names or of another language few words are listed, and an unlisted one is then no sign of a typo.
"""

from collections.abc import Collection, Sequence

import numpy as np

from sqlad.arrays import Floats, Ints
from sqlad.text.english import english_words, words_in

_SHORTEST = 5
"""Most shorter strings are some word or abbreviation. Lower takes codes for words."""
_LISTED_TYPOS = 0.05
"""The share of the shortest words' typos that are words too, which halves with each letter. Higher flags real words."""
_RARER_RELATIVES = 3
"""A word's relatives are so many times as often unlisted as other words are. Lower flags more names."""
_PROBED_TEXTS, _PRIOR_WORDS = 2_000, 2
"""The texts that are read, and the words that a column starts with, half of them unlisted. Fewer trust short lists."""


def unlisted_share(texts: Sequence[str], weights: Ints) -> float:
    step, unlisted, total = len(texts) // _PROBED_TEXTS + 1, _PRIOR_WORDS / 2, _PRIOR_WORDS
    for text, weight in zip(texts[::step], weights[::step].tolist(), strict=True):
        for word in words_in(text):
            if len(word) >= _SHORTEST:
                unlisted, total = unlisted + weight * (word not in english_words()), total + weight
    return unlisted / total


def unlisted_relatives(unlisted: float) -> float:
    """The share of an English word's real relatives that are unlisted, in a column with this share."""
    return min(_RARER_RELATIVES * unlisted, 1)


def are_mostly_listed(words: Collection[str]) -> bool:
    """Whether some are unlisted, and so few that each is suspect."""
    long = {word for word in words if len(word) >= _SHORTEST}
    return bool(long) and 0 < unlisted_relatives(len(long - english_words()) / len(long)) < 1


def for_a_relative(wrong: Sequence[str], meant: Sequence[str], unlisted: float) -> Floats:
    """The factor for each pair."""

    def factor(one: str, other: str) -> float:
        word, is_listed = changed_word(one, other)
        if is_listed:
            return max((1 - unlisted) / _LISTED_TYPOS * 2.0 ** (len(word) - _SHORTEST), 1)
        return unlisted_relatives(unlisted) if word else 1.0

    return np.fromiter(map(factor, wrong, meant), np.float64, len(wrong))


def changed_word(text: str, meant: str) -> tuple[str, bool]:
    """The one English word of `meant` that `text` lacks, if any, and whether it has another in its place.

    >>> changed_word("Austria", "Australia"), changed_word("New Yrok", "New York")
    (('australia', True), ('', False))
    """
    own, theirs = words_in(text), words_in(meant)
    if len(gone := theirs - own) != 1 or len(word := gone.pop()) < _SHORTEST or word not in english_words():
        return "", False
    return word, len(own) == len(theirs) and own - theirs <= english_words()
