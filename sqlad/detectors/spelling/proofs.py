"""The proof, from its text and its column's counts, that a value is a wrong spelling of another."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Ints
from sqlad.detectors.spelling.dictionary import changed_word
from sqlad.detectors.spelling.near_spellings import Edit, edit_between
from sqlad.detectors.spelling.typos import Spelling
from sqlad.detectors.spelling.variants import SHORTEST_WORD, STYLE_VALUES, style_of
from sqlad.findings.proof import Proof
from sqlad.text.normal_forms import case_of, letters, tidied, unaccented

_CLOSE, _VERY_CLOSE = 0.02, 2e-4
"""The chance that two real values are as close, below which a witness, or else a typo process, shows a misspelling.
Higher repairs shorter words, and takes more codes for each other."""
_MOST_COPIES = 0.1
"""Of the rows with the suggested value. Higher repairs more copied typos, and more real variants."""
_FEWEST_TYPOS, _TYPOS_AMONG_ONE_OFFS = 10, 0.9
"""What makes a typo process. Lower repairs more typos that have no witness, and more rare names."""


class TypoProcess(NamedTuple):
    """What a category's other typos say for one more."""

    has_many: bool
    explains_one_offs: bool
    """Rare real values are mostly unlike the common ones. If hardly any one-off is, they come from mistyping."""

    @classmethod
    def of(cls, are_typos: Bools, counts: Ints) -> "TypoProcess":
        one_offs = are_typos[counts == 1]
        needed = max(_FEWEST_TYPOS, _TYPOS_AMONG_ONE_OFFS * len(one_offs))
        return cls(bool(are_typos.sum() >= _FEWEST_TYPOS), bool(one_offs.sum() >= needed))

    def proves(self, text: str, meant: str, counts: tuple[int, int], is_named: bool, is_only_reading: bool) -> bool:
        """`counts` are the two values' rows. `is_only_reading`: no other value is as near, and no cell objects."""
        if counts[0] > max(1, _MOST_COPIES * counts[1]):
            return False
        edit, by_chance = edit_between(text, meant)
        # In a short word or a code, a witness is enough only where the column has many other slips.
        is_one_of_many = self.has_many and counts[0] > 0 and edit in (Edit.ONE, Edit.DIGIT_FOR_LETTER)
        if is_named and (by_chance < _CLOSE or is_one_of_many):
            return True
        # Real words differ in their endings, as 'Mario' and 'Maria' do.
        is_slip = edit is not Edit.SEVERAL and by_chance <= _VERY_CLOSE and text[-1] == meant[-1]
        is_slip = is_slip and not changed_word(text, meant)[1]
        return is_slip and self.explains_one_offs and counts[0] == 1 and is_only_reading


class SpellingProver:
    """For the repairs that LAFF suggests in one category. The code after the last is a new value."""

    def __init__(self, texts: pa.StringArray, counts: Ints, spelling: Spelling | None) -> None:
        self._counts, self._spelling = np.append(counts, 0), spelling
        self._case = style_of(texts[:STYLE_VALUES].fill_null("").to_pylist(), counts[:STYLE_VALUES].tolist())
        self._near = np.bincount(spelling.wrong if spelling else [], minlength=len(self._counts))
        self._process = TypoProcess.of(self._near > 0, self._counts)
        self._meant = dict(zip(spelling.wrong.tolist(), spelling.meant.tolist(), strict=True)) if spelling else {}

    def prove(
        self, text: str, meant: str, code: int, repair: int, *, is_named: bool, is_unopposed: bool, is_placed: bool
    ) -> Proof | None:
        """None if spelling settles nothing.

        `is_named`: another cell of the row names `meant`. `is_unopposed`: that, or no cell could.
        `is_placed`: `text` is the usual value of some rows that determine it.
        """
        text, counts = tidied(text), self._counts
        if letters(text) == letters(meant):
            # Of two forms of one word the count does not tell the right one.
            if text.casefold() == meant.casefold():
                is_dirtier = case_of(text) != case_of(meant) == self._case
                is_same = is_named or (is_unopposed and len(text) >= SHORTEST_WORD)
            else:
                is_dirtier, is_same = text == unaccented(meant), is_named
            return Proof.CONCLUSIVE if is_dirtier and is_same and not is_placed else Proof.NONE
        is_only_reading = is_unopposed and self._near[code] == 1 and self._meant[code] == repair
        is_typo = self._process.proves(text, meant, (counts[code], counts[repair]), is_named, is_only_reading)
        return Proof.CONCLUSIVE if is_typo and self._spelling and not is_placed else None
