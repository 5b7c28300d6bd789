"""The exact counts of a dependency: for each value of its determinants, a group, how often each value goes with it."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pyarrow as pa
from rapidfuzz import process, utils
from rapidfuzz.distance import OSA, Indel

from sqlad.arrays import Bools, Codes, Ints, sums, within
from sqlad.caching import cached
from sqlad.errors import require
from sqlad.stats.hashing import combine, group
from sqlad.text.gaps import are_gaps
from sqlad.text.numbers import NUMBER
from sqlad.text.shapes import outline_of

_LEAST_SHARE = 0.9
"""Of the rows, for a rule that is listed. Lower lists dirtier dependencies, and more habits."""
_MOST_ERRORS_LEFT = 0.2
"""Of those that always guessing the commonest value makes."""
FEWEST_ROWS = 30
"""Fewer agree by chance too often."""
_AT_HOME = 0.25
"""The share of a value's rows in which it must be the usual one, to be no misspelling. Lower excuses more."""
_ALIKE, _MOST_EDITS = 0.55, 2
"""How alike two spellings of one value are. Looser takes more real differences for errors."""
_SHORT_WORD = 3
"""Real codes of this length are a few keystrokes from each other."""
_MOST_SLIPS = 0.1
"""For each row with the usual value. Higher takes more real variants, such as 'Female' beside 'Male', for typos."""
_EXACT = 0.01
"""Exceptions, for each that chance would give, of a dependency that can prove a value wrong."""
_COMPARED_LETTERS = 200
"""More tell longer values apart, in quadratic time."""


@dataclass(frozen=True)
class Groups:
    """Groups of one row test nothing, and are left out. Arrays are by pair (a group and a value), or by group."""

    texts: tuple[pa.StringArray, ...]
    """The values of the dependent, commonest first, then those of each determinant."""
    codes: Codes
    """Shape (1 + determinants, pairs), into `texts`."""
    counts: Ints

    def __post_init__(self) -> None:
        require(self.counts.ndim == 1 and self.codes.shape == (len(self.texts), len(self.counts)), "a dependency")
        require(len(self.texts) > 1 and (self.counts > 0).all(), "a dependency's counts")
        require(all(map(within, self.codes, map(len, self.texts))), "a code in a dependency")

    @classmethod
    def of(cls, texts: list[pa.StringArray], codes: Codes, counts: Ints) -> "Groups":
        """From combinations that may repeat, in any order. A gap in a determinant names nothing."""
        named = ~np.any([are_gaps(text)[own] for text, own in zip(texts[1:], codes[1:], strict=True)], axis=0)
        pairs, firsts = group(combine(codes, len(counts)))
        codes, counts, named = codes[:, firsts], sums(pairs, counts).astype(np.int64), named[firsts]
        numbers = group(combine(codes[1:], len(counts)))[0]
        kept = np.flatnonzero(named & (sums(numbers, counts)[numbers] > 1))
        kept = kept[np.lexsort(codes[:, kept])]
        used = [np.unique(own, return_inverse=True) for own in codes[:, kept]]
        return cls(
            tuple(text.take(distinct) for text, (distinct, _) in zip(texts, used, strict=True)),
            np.array([own for _, own in used], np.int32),
            counts[kept],
        )

    @property
    def values(self) -> Codes:
        return self.codes[0]

    @cached
    def numbers(self) -> Codes:
        """Each pair's group."""
        return group(combine(self.codes[1:], len(self.counts)))[0]

    @cached
    def is_gap(self) -> Bools:
        return are_gaps(self.texts[0])[self.values]

    @cached
    def filled(self) -> Ints:
        """Each pair's count, or 0 for a gap."""
        return self.counts * ~self.is_gap

    @cached
    def usual(self) -> Ints:
        """Each group's commonest pair."""
        order = np.lexsort((self.values, -self.filled))
        return order[np.unique(self.numbers[order], return_index=True)[1]]

    @cached
    def agree(self) -> Ints:
        return self.filled[self.usual]

    @cached
    def sizes(self) -> Ints:
        """Each group's rows that have a value."""
        return sums(self.numbers, self.filled).astype(np.int64)

    @cached
    def totals(self) -> Ints:
        return sums(self.numbers, self.counts).astype(np.int64)

    @cached
    def is_exception(self) -> Bools:
        return ~self.is_gap & (self.usual[self.numbers] != np.arange(len(self.counts)))

    @cached
    def rows_at_home(self) -> Ints:
        """For each value, its rows in the groups in which several rows make it the usual one."""
        return sums(self.values[self.usual], self.agree * (self.agree > 1), len(self.texts[0])).astype(np.int64)

    @cached
    def is_respelling(self) -> Bools:
        """The exceptions that are spelled like their group's value, and are usual next to nowhere."""
        is_homeless = self.rows_at_home < _AT_HOME * sums(self.values, self.counts, len(self.texts[0]))
        found = self.is_exception & is_homeless[self.values] & (self.agree[self.numbers] > 1)
        meant = self.values[self.usual[self.numbers[found]]]
        if found.any():
            found[found] = are_respellings(self.texts[0].take(self.values[found]), self.texts[0].take(meant))
        return found

    @cached
    def is_slip(self) -> Bools:
        """The respellings that are a few keystrokes from their group's value, and far rarer."""
        found = self.is_respelling & (self.counts <= np.maximum(_MOST_SLIPS * self.agree[self.numbers], 1))
        texts, meant = (
            self.texts[0].take(self.values[at]).to_pylist() for at in (found, self.usual[self.numbers[found]])
        )
        found[found] = [
            _is_near(text, other) and not _is_kin(text, other) for text, other in zip(texts, meant, strict=True)
        ]
        return found

    @cached
    def by_chance(self) -> float:
        """That two rows have one value."""
        return float((sums(self.values, self.filled) ** 2).sum() / max(self.filled.sum(), 1) ** 2)

    @cached
    def is_exact(self) -> bool:
        return self.tested - self.held <= _EXACT * (1 - self.by_chance) * (self.tested - len(self.agree))

    @property
    def held(self) -> int:
        return int(self.agree[self.sizes > 1].sum())

    @property
    def tested(self) -> int:
        return int(self.sizes[self.sizes > 1].sum())

    def is_a_rule(self, rows: int) -> bool:
        """Whether it is near enough to exact to be listed, in a table of so many rows."""
        if self.tested < max(FEWEST_ROWS, rows / 4) or self.held < _LEAST_SHARE * self.tested:
            return False
        # The first row of a group agrees with itself, so only the others are evidence.
        repeats = self.sizes > 1
        errors = (self.tested - self.held) / (self.tested - repeats.sum())
        by_guessing = 1 - sums(self.values, self.filled * repeats[self.numbers]).max() / self.tested
        return bool(errors < _MOST_ERRORS_LEFT * by_guessing and np.ptp(self.values[self.usual[repeats]]) > 0)


def are_respellings(texts: pa.StringArray, meant: pa.StringArray) -> Bools:
    """A slip in the letters, or much the same letters and digits in another shape. Other digits are another value.

    >>> are_respellings(pa.array(["Lyno", "6:55aDec 2", "6:50 a.m."]), pa.array(["Lyon", *2 * ["6:55 a.m."]])).tolist()
    [True, True, False]
    """
    own, others = ([text[:_COMPARED_LETTERS] for text in side.to_pylist()] for side in (texts, meant))
    found = process.cpdist(own, others, scorer=Indel.normalized_similarity, processor=utils.default_process) >= _ALIKE
    found[found] = [
        not (re.match(NUMBER, own[at]) and re.match(NUMBER, others[at]))
        and (_is_near(own[at], others[at]) or outline_of(own[at]) != outline_of(others[at]))
        for at in np.flatnonzero(found).tolist()
    ]
    return found


def _is_near(text: str, meant: str) -> bool:
    edits = 1 if len(meant) <= _SHORT_WORD else _MOST_EDITS
    is_near = OSA.distance(text.casefold(), meant.casefold(), score_cutoff=edits) <= edits
    return is_near and [*filter(str.isdigit, text)] == [*filter(str.isdigit, meant)]


def _is_kin(text: str, meant: str) -> bool:
    """Names that differ in a short word, as 'Lake A' and 'Lake B' do, or codes such as '5' and '5A'."""
    if (number := meant.strip(ascii_uppercase)).isdigit() and text.strip(ascii_uppercase) == number:
        return True
    own, others = (re.findall(r"[^\W_]+", each.casefold()) for each in (text, meant))
    changed = [max(len(word), len(other)) for word, other in zip(own, others, strict=False) if word != other]
    return len(own) == len(others) > 1 and 0 < max(changed, default=0) < _SHORT_WORD
