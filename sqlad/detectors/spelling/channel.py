"""Which texts of a vocabulary, of values or of words, are typos of others: a noisy channel that is fitted to it.

A text w with the count n is one edit from commoner texts v (Kernighan, Church and Gale, 1990). It is either their typo
or a real relative of theirs:

    expected = sum over v of rate[kind of edit] * count(v) * P(this place and character)
    relative = sum over v of density[edit] * P(a real text differs from another in such a place)
    odds     = NegativeBinomial(n; expected) / (relative * 1 / (n (n + 1)))

Typos grow with the rows of v and fall anywhere. Real relatives do not: they differ in short words, endings and digits.
The rates and densities are fitted by expectation-maximisation, each text by what the others show. So one typo needs a
long word to be believed, and hundreds vouch for each other, at any rate. Counts of real texts follow Yule's law.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Floats, Ints, Keys, sums, within
from sqlad.caching import cached
from sqlad.detectors.spelling.dictionary import for_a_relative, unlisted_share
from sqlad.errors import require
from sqlad.stats.hashing import KeyTable, combine, group, keys_of
from sqlad.text.similarity import Characters, Edit, EditIndex, Sort

_SHARES = np.array([[0.15, 0.08, 0.02, 0.04], [0.3] * 4, [0.25] * 4, [0.06, 0.04, 0.03, 0.03]]).ravel()
"""Of all typos before any is seen, by `Edit` and `Sort`. Deletions and swaps type nothing, and use the first sort."""
_ALPHABETS = np.array([[26, 26, 10, 10], [1] * 4, [1] * 4, [26, 26, 10, 10]]).ravel()
_PRIOR_TYPOS, PRIOR_CELLS = 0.5, 200
"""What a column is assumed to hold before it is read. More typos flag more lone ones, and more rare names."""
_RELATIVES, _PER_LETTER, _FEWEST_RELATIVES = 0.5, 0.4, 2e-4
"""A real word's relatives by one sort of edit: at one letter, the factor for each more, and the least. Higher is
quieter, and misses more typos in words of that length."""
_BY_ENDING, _ENDINGS, _BY_DIGIT, _BY_FOREIGN = 0.01, 5, 0.1, 0.001
"""The same by its last letter, which takes few forms, by each digit, and by a letter of another sort."""
_BY_EDIT = np.array([1, 1, 0.1, 3])
"""Real words often differ by a letter, and seldom by a swap."""
_LEAST_DENSITY = 0.3
"""Relatives that a vocabulary is assumed to have, as a share of the usual. Lower trusts small ones to have none."""
_COPIED, _COPIED_PER_TEXT, _COPIES_RARER = 0.1, 1e-3, 3
"""The share of typos that are copied, those that a text has whatever its rows, and how much rarer they stay. Higher
finds more habits, and flags more real variants."""
_SHORTEST_DATE = 8
"""Shorter texts of digits alone are amounts, which lose and gain digits by nature."""
_BORROWED = 0.2
"""What an occurrence elsewhere counts for here. Higher finds more typos, and flags more names."""
_LONG_WORD = 6
"""From this many letters, words have a density of their own. Lists of names have many long relatives."""
_USUAL_RATE, _CLEAR_ODDS, _PER_CLEAR_TYPO = 1e-3, 5.0, 6
"""A typo is clear if it has these odds at this rate, and a column has at most so many typos for each clear one.
Looser finds more typos in lists of names, and takes the names' own variety for typos."""
_FEW_VALUES = 300
"""A value with one row in so many counts double. Higher finds more typos in short codes, and flags more rare ones."""
_FEWEST_VARIED = 4
"""The distinct typos beyond which they may crowd on few forms. Fewer take some real variants for a process."""
_SERIES, _SERIES_SHARE = 4, 0.1
"""The texts, and the share of all typed edits beyond that, which make a series. Lower excuses more typos."""
_ROUNDS = 8
"""More let the rates settle further, and take longer."""


class _Setting(IntEnum):
    """Where an edit falls."""

    SHORT_WORD = 0
    LONG_WORD = 1
    ENDING = 2
    NUMBER = 3
    FOREIGN = 4
    """A letter among digits, or a small one among capitals."""


class _Paths(NamedTuple):
    """Each way in which a known text turns into a doubted one."""

    wrong: Ints
    meant: Ints
    kinds: Ints
    """`Edit` * len(Sort) + `Sort`."""
    chances: Floats
    """That a typo of this kind in a cell with the known text is this one."""
    relatives: Floats
    """That a real text differs from the known one in just this way, at the usual density."""
    settings: Ints
    signatures: Keys
    """Equal where the same character is typed at the same offset, and zero where none is."""

    @property
    def classes(self) -> Ints:
        """Each has a density of its own."""
        return self.kinds // len(Sort) + len(Edit) * self.settings


class _Lexicon:
    """Known texts, commonest first, and how likely an edit is at each of their characters."""

    def __init__(self, texts: list[str], cell_length: float, unlisted: float) -> None:
        self._texts, self._unlisted = texts, unlisted
        self.characters = known = Characters(texts)
        self._index = EditIndex(known)
        self.per_character = 1 / np.maximum(np.full(len(texts), cell_length) if cell_length else known.lengths, 1)
        in_word, is_digit = known.sorts != Sort.OTHER, known.sorts == Sort.DIGIT
        runs = np.cumsum(~in_word)
        # A mark or a space goes with the longer of the words beside it.
        sizes = np.append(sums(runs, in_word), 0)
        lengths = np.maximum(np.where(in_word, sizes[runs], np.maximum(sizes[runs], sizes[runs - 1])), 1)
        self._inside = np.maximum(_RELATIVES * _PER_LETTER ** (lengths - 1), _FEWEST_RELATIVES) / lengths
        self._is_last = in_word & ~np.roll(in_word, -1)
        self._in_number = is_digit | (~in_word & ~known.is_end & (np.roll(is_digit, 1) | np.roll(is_digit, -1)))
        self._is_number = sums(known.owners, in_word & ~is_digit, len(texts)) == 0
        self._is_long, is_letter = lengths >= _LONG_WORD, in_word & ~is_digit
        inner = self._inside * (is_letter & ~self._is_last)
        by_setting = (
            inner * ~self._is_long, inner * self._is_long, (self._inside + _BY_ENDING) * (is_letter & self._is_last),
            _BY_DIGIT * self._in_number, _BY_FOREIGN * in_word,
        )  # fmt: skip
        usual = [sums(known.owners, each, len(texts)) for each in by_setting]
        self.usual_relatives = np.concatenate([np.outer(_BY_EDIT, each) for each in usual])
        """Shape (classes, texts)."""

    def paths(self, others: list[str] | None = None) -> _Paths:
        """To `others`, or else from each known text to the rarer ones."""
        texts = self.characters if others is None else Characters(others)
        wrong, meant, edits, places, typed_at = self._index.neighbours(texts)
        typed = texts.sorts[typed_at].astype(np.int64)
        is_typed, is_insertion = np.isin(edits, (Edit.INSERTION, Edit.SUBSTITUTION)), edits == Edit.INSERTION
        in_number = self._in_number[places] | (is_insertion & self._in_number[places - 1])
        in_number &= ~is_typed | (typed >= Sort.DIGIT)
        kinds = edits * len(Sort) + typed * is_typed
        alphabets, at_end = _ALPHABETS[kinds], self._is_last[places - is_insertion]
        # The sorts of the characters that it lies beside or replaces, as bits.
        beside = 1 << self.characters.sorts[places] | 1 << self.characters.sorts[places - 1]
        is_foreign = (
            is_typed & (typed <= Sort.CAPITAL) & (beside & ((2 << typed) - 1) == 0) & (beside != 1 << Sort.OTHER)
        )
        inside = np.where(is_foreign, np.minimum(_BY_FOREIGN, self._inside[places]), self._inside[places])
        relatives = inside / alphabets + at_end * _BY_ENDING / np.minimum(alphabets, _ENDINGS)
        relatives = np.where(in_number, _BY_DIGIT, relatives) * _BY_EDIT[edits]
        # Another digit makes another number, and another letter in place of the only one makes another code.
        is_other = (in_number & is_typed) | ((edits == Edit.SUBSTITUTION) & (self.characters.lengths[meant] == 1))
        is_other |= in_number & self._is_number[meant] & (self.characters.lengths[meant] < _SHORTEST_DATE)
        is_other |= (meant >= wrong) & (others is None)
        special = [_Setting.NUMBER, _Setting.FOREIGN, _Setting.ENDING]
        settings = np.select([in_number, is_foreign, at_end], special, self._is_long[places].astype(np.int64))
        signatures = combine([edits, texts.offsets[typed_at], texts.points[typed_at]], len(edits)) * is_typed
        paths = _Paths(wrong, meant, kinds, self.per_character[meant] / alphabets, relatives, settings, signatures)
        paths = _Paths._make(array[~is_other] for array in paths)
        pairs = [(others or self._texts)[at] for at in paths.wrong], [self._texts[at] for at in paths.meant]
        return paths._replace(relatives=paths.relatives * for_a_relative(*pairs, self._unlisted))


class Guesses(NamedTuple):
    """For each of some texts."""

    odds: Floats
    """That it is a typo."""
    meant: Ints
    """The likeliest text that was meant, if the odds are above zero."""
    shares: Floats
    """The part of the odds that is due to it."""


def _guesses(paths: _Paths, weights: Floats, odds: Floats) -> Guesses:
    meant = np.zeros(len(odds), np.int64)
    order = np.lexsort((-paths.meant, weights))
    meant[paths.wrong[order]] = paths.meant[order]
    best = sums(paths.wrong, weights * (paths.meant == meant[paths.wrong]), len(odds))
    return Guesses(odds, meant, best / np.maximum(sums(paths.wrong, weights, len(odds)), 1e-300))


def _odds(expected: Floats, copied: Floats, relatives: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """Of typos that were made apart, by a negative binomial of shape 2, and of one that was copied."""
    half = np.minimum(expected, counts) / 2
    apart = (counts + 1) * (half / (1 + half)) ** counts / (1 + half) ** 2
    real = np.maximum(np.expm1(np.minimum(relatives, 2)), 1e-12) / (counts * (counts + 1.0))
    return apart / real, copied * np.where(counts > 1, _COPIED / counts**2.0, 0) / real


@dataclass(frozen=True)
class Vocabulary:
    """Texts, commonest first, with what the channel made of them. The first six arrays have one length."""

    texts: pa.StringArray
    counts: Ints
    sources: Floats
    """The counts, with those from elsewhere weighted down."""
    odds: Floats
    meant: Ints
    shares: Floats
    rates: Floats
    """Typos of each kind in a cell."""
    densities: Floats
    cell_length: float
    """For words, the mean length of their cells. Zero for whole values."""
    unlisted: float
    """The share of its words that the dictionary lacks."""

    def __post_init__(self) -> None:
        arrays = self.counts, self.sources, self.odds, self.meant, self.shares
        require(all(array.shape == (len(self.texts),) for array in arrays), "the shape of a vocabulary")
        require(
            self.rates.shape == _SHARES.shape and self.densities.shape == (len(_Setting) * len(Edit),), "the typo rates"
        )
        numbers = np.concatenate([*arrays, self.rates, self.densities, [self.cell_length, self.unlisted]])
        require(np.isfinite(numbers).all() and (numbers >= 0).all(), "a vocabulary's numbers")
        require(within(self.meant, len(self.texts)) and not self.texts.null_count, "a vocabulary")

    @cached
    def _table(self) -> tuple[KeyTable, Ints]:
        table = KeyTable()
        return table, np.append(table.add(keys_of(self.texts))[1], -1)

    def find(self, texts: pa.StringArray) -> Ints:
        """Each text's place, or -1."""
        table, places = self._table
        return places[table.find(keys_of(texts))]

    @cached
    def _trusted(self) -> tuple[Ints, _Lexicon]:
        places = np.flatnonzero((self.counts > 1) & (self.odds < 1))
        return places, _Lexicon(self.texts.take(places).to_pylist(), self.cell_length, self.unlisted)

    def guess(self, texts: pa.StringArray) -> Guesses:
        """One that is not known is judged as if it had occurred once."""
        known = self.find(texts)
        guesses = Guesses(*(np.append(array, 0)[known] for array in (self.odds, self.meant, self.shares)))
        new = np.flatnonzero(known < 0)
        if len(new) and len(self._trusted[0]):
            places, lexicon = self._trusted
            paths = lexicon.paths(texts.take(new).to_pylist())
            weights = self.rates[paths.kinds] * self.sources[places[paths.meant]] * paths.chances
            relatives = sums(paths.wrong, self.densities[paths.classes] * paths.relatives, len(new))
            odds, _ = _odds(sums(paths.wrong, weights, len(new)), np.zeros(1), relatives, np.ones(1, np.int64))
            found = _guesses(paths, weights, odds)
            guesses.odds[new], guesses.meant[new], guesses.shares[new] = odds, places[found.meant], found.shares
        return guesses


class ChannelFit:
    """One vocabulary while its channel is fitted."""

    def __init__(self, texts: pa.StringArray, counts: Ints, cell_length: float = 0.0, own: Ints | None = None) -> None:
        """`texts` come commonest first. Those whose count is above their `own` are known from elsewhere, and real."""
        self._own = own = counts if own is None else own
        self._sources = (own + _BORROWED * (counts - own)).astype(np.float64)
        self._texts, self._counts, self._cell_length = texts, counts, cell_length
        known = texts.to_pylist()
        self._unlisted = unlisted_share(known, own if cell_length else np.ones_like(own))
        self._lexicon = _Lexicon(known, cell_length, self._unlisted)
        self._in_cells = self._lexicon.characters.lengths * self._lexicon.per_character
        self._least_rate = _PRIOR_TYPOS / (own @ self._in_cells + PRIOR_CELLS)
        paths = self._lexicon.paths()
        kept = (own == counts)[paths.wrong]
        paths = _Paths._make(array[kept] for array in paths)
        # One change to many texts, as from '1.2' to 'v1.2' and from '1.3' to 'v1.3', makes a series of real ones.
        series, is_typed = group(paths.signatures)[0], paths.signatures > 0
        in_series = is_typed & (np.bincount(series)[series] >= _SERIES + _SERIES_SHARE * is_typed.sum())
        self._paths = paths._replace(relatives=np.maximum(paths.relatives, in_series))
        self._start()
        self.found = self.cells = 0.0
        """The typos that it shows, and the cells in which one would have shown."""

    def _start(self) -> None:
        """It starts by doubting much, since a rate that starts low sees only the typos that occur once."""
        paths, counts = self._paths, self._counts
        self._doubts = np.zeros(len(counts))
        self._doubts[paths.wrong[counts[paths.meant] >= _COPIES_RARER * counts[paths.wrong]]] = 0.9
        self._typos = self._doubts * counts
        self._parts = 1 / sums(paths.wrong, None, len(counts))[paths.wrong]
        self.guesses = _guesses(paths, paths.chances * counts[paths.meant], self._doubts)

    def fit(self, rate_elsewhere: float, by_row: Floats | float = 1.0) -> None:
        """`by_row` is how much likelier the rest of each text's rows is if it is a typo."""
        paths, counts, size = self._paths, self._counts, len(self._counts)
        self._start()
        for _ in range(_ROUNDS if len(paths.wrong) else 1):
            trust = 1 - self._doubts
            self.cells = float((self._own * (counts > 1) * trust) @ self._in_cells)
            sources = self._sources[paths.meant] * trust[paths.meant] * paths.chances
            relatives = sums(paths.wrong, self._densities_by_others(trust) * paths.relatives * trust[paths.meant], size)
            # In a column of a few values, the neighbours of one are clearer than in a long list.
            usual = _USUAL_RATE * (1 + _FEW_VALUES * counts[paths.meant] / counts.sum()) * _SHARES[paths.kinds]
            is_clear = 2 * sums(paths.wrong, sources * usual, size) * by_row > _CLEAR_ODDS * relatives
            weights = sources * self._rates_by_others(rate_elsewhere, is_clear[paths.wrong])
            habits = _COPIED_PER_TEXT * (not self._cell_length) + self._sources[paths.meant] * self._least_rate
            habits *= (counts[paths.meant] >= _COPIES_RARER * counts[paths.wrong]) * trust[paths.meant]
            copied = sums(paths.wrong, habits * _SHARES[paths.kinds] * paths.chances, size)
            expected = sums(paths.wrong, weights, size)
            apart, copies = _odds(expected, copied, relatives, counts)
            # However they crowd, one form has no more rows than all its sources' typos of that kind.
            most = sums(paths.wrong, weights / paths.chances, size) / np.maximum(expected, 1e-300)
            crowding = np.clip(most, 1, self._crowding_by_others(expected))
            apart = (apart + _odds(crowding * expected, copied, relatives, counts)[0] / crowding) / 2
            odds = (apart + copies) * by_row
            self._doubts, self._typos = odds / (1 + odds), (apart * counts + copies) * by_row / (1 + odds)
            self._parts = weights / np.maximum(expected[paths.wrong], 1e-300)
        self.guesses = _guesses(paths, weights, apart + copies)
        self.guesses.odds[counts[self.guesses.meant] <= counts] = 0

    def _rates_by_others(self, elsewhere: float, is_clear: Bools) -> Floats:
        """For each path. A kind has its own typos, or at least its usual share of all."""
        paths = self._paths
        # Slips are varied. A few texts with many rows, such as the grades 'A' and 'B' beside 'AA' and 'BB', are not.
        typos = np.minimum(self._typos, max(1, self._doubts.sum()))
        found = typos[paths.wrong] * self._parts
        # Numbers and names have many relatives, which count only as far as clear typos show that there is a process.
        clear = found * (is_clear & (paths.settings != _Setting.NUMBER))
        most = _PER_CLEAR_TYPO * clear.sum() + 2 * elsewhere * self.cells
        found = clear + (found - clear) * min(1, most / max((found - clear).sum(), 1e-9))
        by_kind, own = sums(paths.kinds, found, len(_SHARES)), sums(paths.wrong, found, len(typos))[paths.wrong]
        self.found = float(found.sum())

        # Insertions are the most varied typos, and so the easiest to see. The others are as common as those imply.
        in_all = max(self.found, by_kind[: len(Sort)].sum() / _SHARES[: len(Sort)].sum())
        weight = in_all / max(self.found, 1e-9)

        def rates(of_kind: Floats, shares: Floats, left_out: Floats | float) -> Floats:
            others = np.maximum(of_kind - left_out, shares * np.maximum(in_all - weight * left_out, 0))
            fitted = (others + shares * PRIOR_CELLS * elsewhere) / (self.cells + PRIOR_CELLS)
            return fitted + shares * self._least_rate

        self._rates = rates(by_kind, _SHARES, 1.0)
        return rates(by_kind[paths.kinds], _SHARES[paths.kinds], own)

    def _crowding_by_others(self, expected: Floats) -> Floats:
        """Slips favour some keys and places. Those that occur at all then have this many times their expected rows."""
        copies, due = self._doubts * (self._counts - 1), self._doubts * expected
        crowding = (copies.sum() - copies + 1) / (due.sum() - due + 1)
        return np.clip(crowding, 1, max(1, min(self._doubts.sum(), self.found) - _FEWEST_VARIED) ** 2)

    def _densities_by_others(self, trust: Floats) -> Floats:
        """For each path, the real relatives of its class that the vocabulary has, over those that are usual."""
        paths, usual = self._paths, 1 + self._lexicon.usual_relatives @ (trust * (self._own > 0))
        real = trust[paths.wrong] * (trust * (self._own > 0))[paths.meant]
        found = 1 + sums(paths.classes, real, len(usual))
        self._densities = np.maximum(found / usual, _LEAST_DENSITY)
        return np.maximum((found[paths.classes] - real) / usual[paths.classes], _LEAST_DENSITY)

    def vocabulary(self, size: int | None = None) -> Vocabulary:
        """Of the first `size` texts, once it is fitted."""
        kept, (odds, meant, shares) = slice(size), self.guesses
        return Vocabulary(
            self._texts[kept], self._counts[kept], self._sources[kept], odds[kept], meant[kept], shares[kept],
            self._rates, self._densities, self._cell_length, self._unlisted,
        )  # fmt: skip
