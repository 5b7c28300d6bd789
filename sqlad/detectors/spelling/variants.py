"""Groups of spellings of one thing in a category, each decided once for all its rows.

Spellings with one fingerprint are a group. The clean form wins, then the column's style, then the count. Short
forms join their expansions.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from sqlad.detectors.spelling.short_forms import short_forms
from sqlad.text.normal_forms import case_of, fingerprint, tidied, unaccented
from sqlad.text.similarity import LONGEST

SHORTEST_WORD = 4
"""In shorter ones case often has a meaning, as in 'mW' and 'MW'."""
STYLE_VALUES = 300
"""The commonest values, which set a column's style. More take longer."""
_STYLE = 0.8
"""The share of those that make a style. Lower overrules the count in columns that are cased as people please."""
_LONG_LIST, _MUCH_RARER = 500, 20
"""Among more values, like names are often two things, unless one is much rarer. Higher flags more of them."""
_LONGEST_ACRONYM = 5
"""Shorter words in capitals are not against the column's style. Longer spares 'UNICEF', and misses 'FRANCE'."""
_RARE = 0.05
"""Of a group's rows. A commoner mark, or case in a short code, is taken to mean something."""
_RARER = 3
"""How much rarer a spelling must be that differs in its accents. Names come both ways."""
_MOST_ABBREVIATED = 5_000
"""The commonest values, among which abbreviations are sought. More take longer."""
_MARKED = re.compile(r"[*†‡~^|;,\\][\W_]*$")
_PLAIN = re.compile(r"([A-Za-z]+[ -])*[A-Za-z0-9]+")
_FOOTNOTE = re.compile("[*†‡]$")


class Difference(StrEnum):
    """As a reason words it."""

    FORM = "a dirtier form of"
    CASE = "another case of"
    MARKS = "another spelling of"
    ABBREVIATION = "short or long for"


_ODDS = {Difference.FORM: 1000.0, Difference.CASE: 200.0, Difference.MARKS: 6.0}
"""That two such spellings are one thing, before their rows are compared. Higher lets the rows object less."""


class Variant(NamedTuple):
    meant: int
    """A place among the category's values."""
    difference: Difference
    odds: float
    is_proven: bool
    """Whether the text alone shows that it cannot be real."""


class Spellings:
    """The groups among a category's values, which come commonest first."""

    def __init__(self, texts: Sequence[str], counts: Sequence[int]) -> None:
        self._texts, self._counts, self._rows = texts, counts, sum(counts)
        self._groups: dict[str, list[int]] = defaultdict(list)
        for place, text in enumerate(texts):
            self._groups[_key(text)].append(place)
        self._groups.pop("", None)
        self._style, self._leaning = style_of(texts, counts), style_of(texts, counts, 0.5)
        for places in self._groups.values():
            if len(places) > 1:
                # Marks and accents go by the count. The style chooses among the cases of what that leaves.
                forms = Counter[str]()
                for place in places:
                    forms[tidied(texts[place]).lower()] += counts[place]
                best = max(forms, key=lambda form: (not _MARKED.search(form), forms[form]))
                places.sort(
                    key=lambda at: (tidied(texts[at]).lower() == best, self._merit(texts[at], counts[at])), reverse=True
                )

    def variants(self) -> dict[int, Variant]:
        """By the place of the spelling that loses."""
        texts, counts, found = self._texts, self._counts, {}
        winners = [best for best, *_ in self._groups.values()][:_MOST_ABBREVIATED]
        for *pair, odds in short_forms({at: texts[at] for at in winners}, counts, self._style == "lower"):
            wrong, meant = sorted(pair, key=counts.__getitem__)
            if counts[wrong] < counts[meant] or counts[wrong] > 1:
                found[wrong] = Variant(meant, Difference.ABBREVIATION, odds, False)
        for best, *others in self._groups.values():
            for place in others:
                # The other spellings of a short form are short forms too.
                variants = filter(None, (self._compare(texts[place], counts[place], best), found.get(best)))
                if variant := max(variants, key=lambda each: each.odds, default=None):
                    found[place] = variant
        return found

    def of_new(self, text: str) -> Variant | None:
        places = self._groups.get(_key(text))
        return self._compare(text, 1, places[0]) if places else None

    def _merit(self, text: str, count: int) -> tuple[bool, bool, int]:
        tidy = tidied(text)
        is_acronym = tidy.isupper() and len(tidy) <= _LONGEST_ACRONYM and count > 1
        is_styled = case_of(tidy) == self._style or is_acronym
        return is_styled, text == tidy, count

    def _compare(self, value: str, count: int, meant: int) -> Variant | None:
        known, usual, style = self._texts[meant], self._counts[meant], self._style
        text, right, is_rare = tidied(value), tidied(known), count == 1 or count <= _RARE * (count + usual)
        if text.lower() == right.lower() and self._merit(value, count) >= self._merit(known, usual):
            return None
        if text == right:
            return Variant(meant, Difference.FORM, _ODDS[Difference.FORM], True)
        odds = _ODDS[Difference.MARKS] * min(1, max(_LONG_LIST / len(self._texts), usual / count / _MUCH_RARER))
        is_off_style = case_of(text) != case_of(right) == style
        if text.lower() != right.lower():
            is_meant = _FOOTNOTE.search(text) and not is_rare and count > _RARE * self._rows
            is_accents = unaccented(text).lower() == unaccented(right).lower()
            is_variant = _RARER * count <= usual if is_accents else not is_meant
            if _MARKED.search(text) and not _MARKED.search(right):
                odds = _ODDS[Difference.MARKS]
            else:
                is_variant &= count < usual
            return Variant(meant, Difference.MARKS, odds, False) if is_variant else None
        if sum(map(str.isalpha, text)) < SHORTEST_WORD:
            return Variant(meant, Difference.CASE, odds if is_rare else float(is_off_style), False)
        if not is_rare and case_of(text) == self._leaning != case_of(right):
            return None  # A weak style speaks for one and the count for the other, so neither is known to be wrong.
        if usual == 1 and count > _MUCH_RARER:
            return Variant(meant, Difference.CASE, 0.0, False)  # One row sets no style for so many, and is no fault.
        # Names differ in their inner capitals, as 'Joanne' and 'JoAnne' do, and some columns have no style to break.
        is_free = not style or (case_of(text) == case_of(right) and text.isalpha())
        # Where the style overrules the count, the commoner form may be a name's own, as 'UNICEF' is.
        is_proven = is_off_style and count < usual
        return Variant(meant, Difference.CASE, odds if is_free else _ODDS[Difference.CASE], is_proven)


def style_of(texts: Sequence[str], counts: Sequence[int], share: float = _STYLE) -> str:
    """The case that most values have, if any does. Each counts in its commonest form, and twice if it repeats."""
    styles, seen = Counter[str](), set()
    for text, count in zip(texts[:STYLE_VALUES], counts, strict=False):
        if text.lower() != text.upper() and _key(text) not in seen:
            seen.add(_key(text))
            styles[case_of(text.strip())] += min(count, 2)
    return next((style for style, weight in styles.items() if weight > share * styles.total()), "")


def _key(text: str) -> str:
    if len(text) > LONGEST:
        return ""
    # Most values are plain, and this is their fingerprint, for less work.
    return text.lower().replace(" ", "").replace("-", "") if _PLAIN.fullmatch(text) else fingerprint(text)
