"""Groups of spellings of one thing in a category, each decided once for all its rows.

Spellings with one fingerprint are a group. The clean form wins, then the column's style, then the count. An
abbreviation joins its one expansion as far as chance would not have matched them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from sqlad.text.normal_forms import case_of, fingerprint, tidied, unaccented
from sqlad.text.similarity import LONGEST, shortens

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
_ABBREVIATION_ODDS, _UNMATCHED, _LETTERS = 0.6, 0.3, 15
"""That a column mixes codes with what they stand for; the factor for each code with no expansion; and the letters
that words start with. Higher takes more codes for abbreviations."""
_MOST_ABBREVIATED = 5_000
"""The commonest values, among which abbreviations are sought. More take longer."""
_FEW_RIVALS, _MUCH_SHORTER = 30, 0.1
"""Among so many values, a short form with this share of its expansion's rows is no chance. Higher flags real words."""
_MOST_FRAMED = 200
"""Values that are the same but for one part, and are compared in quadratic time."""
_MARKED = re.compile(r"[*†‡~^|;,\\][\W_]*$")
_FOOTNOTE = re.compile("[*†‡]$")
_WORDS = re.compile(r"[^\W_]+\.?")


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
        words = {place: _WORDS.findall(texts[place]) for place in winners}
        for *pair, odds in (*_codes(words, texts), *_shortened_words(words, counts)):
            wrong, meant = sorted(pair, key=counts.__getitem__)
            if counts[wrong] < counts[meant] or counts[wrong] > 1:
                found[wrong] = Variant(meant, Difference.ABBREVIATION, odds, False)
        for best, *others in self._groups.values():
            for place in others:
                if variant := self._compare(texts[place], counts[place], best):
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
    return "" if len(text) > LONGEST else text.lower() if text.isascii() and text.isalnum() else fingerprint(text)


def _codes(words: dict[int, list[str]], texts: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """Capitals or one letter that are the initials of one value, or the start of one word: 'SF', 'EA', 'y'."""
    codes = {
        place: code.lower()
        for place in words
        if len(code := texts[place].strip().replace(".", "")) < SHORTEST_WORD and code.isalpha()
        if code.isupper() or len(code) == 1
    }
    expansions = defaultdict(set)
    longs = [at for at in words if codes and at not in codes and len(texts[at]) >= SHORTEST_WORD - 1]
    for place in longs:
        own = [word.lower() for word in words[place]]
        starts = [word[:size] for word in own for size in range(1, min(SHORTEST_WORD, len(word) - 1))]
        for key in ["".join(word[0] for word in own)] if len(own) > 1 else starts:
            if all(word.rstrip(".").isalpha() for word in own):
                expansions[key].add(place)
    matched = {place: min(expansions[code]) for place, code in codes.items() if len(expansions[code]) == 1}
    by_chance = {place: min(1, 2 * len(longs) / _LETTERS ** len(codes[place])) for place in matched}
    together = -np.log(list(by_chance.values())).sum() + (len(codes) - len(matched)) * np.log(_UNMATCHED)
    for place, long in matched.items():
        yield place, long, float(min(_ABBREVIATION_ODDS * np.exp(min(together, 10)), _ODDS[Difference.MARKS]))


def _shortened_words(words: dict[int, list[str]], counts: Sequence[int]) -> Iterator[tuple[int, int, float]]:
    """Values that are the same but for a short form: 'Apt.', 'Rd' or 'QA' in place of its word or words.

    A mere start, such as 'Ave', may be a word of its own. It counts if it is rare, or other values have it too.
    """
    frames = defaultdict(list)
    for place, own in words.items():
        small = tuple(word.lower() for word in own) if len(own) <= _LETTERS else ()
        for at in range(len(small)):
            for end in range(at + 1, min(at + _LONGEST_ACRONYM, len(own) + 1)):
                frames[small[:at], small[end:]].append((place, own[at:end]))
    found = defaultdict(list)
    for frame, members in ((key, each) for key, each in frames.items() if 1 < len(each) <= _MOST_FRAMED):
        words_alone = [(place, part[0]) for place, part in members if len(part) == 1]
        for place, word in words_alone:
            is_a_code = frame == ((), ()) and len(word) < SHORTEST_WORD and word.isupper()
            if 1 < len(word) <= _LONGEST_ACRONYM + 1 and word[0].isalpha() and not is_a_code:
                alike = ((other, full) for other, full in members if full[0][0].lower() == word[0].lower())
                longs = [(other, " ".join(full).lower()) for other, full in alike if _stands_for(word, full)]
                if len(longs) == 1:
                    found[word.lower(), longs[0][1]].append((place, longs[0][0], len(words_alone)))
    for (short, full), pairs in found.items():
        is_marked, is_a_start = " " in full or short.endswith("."), full.startswith(short)
        lacks_vowels = re.fullmatch(r"[a-z][b-df-hj-np-tv-z]{1,3}", short)
        for place, long, rivals in pairs if is_marked or is_a_start or lacks_vowels else ():
            is_rare = counts[place] <= _MUCH_SHORTER * counts[long] and rivals <= _FEW_RIVALS
            if is_marked or len(pairs) > 1 or (is_rare and 2 < len(short) <= SHORTEST_WORD):
                yield place, long, _ODDS[Difference.MARKS]
            elif lacks_vowels:
                yield place, long, _ODDS[Difference.MARKS] / max(rivals - 1, 1)


def _stands_for(word: str, full: Sequence[str]) -> bool:
    short = word.rstrip(".").lower()
    if len(full) > 1:
        return word.isupper() and all(map(str.isalpha, full)) and short == "".join(each[0] for each in full).lower()
    is_longer = len(full[0].rstrip(".")) > len(short) + 1 and full[0].lower() != f"{short}es"
    return short.isalpha() and is_longer and not re.fullmatch("[ivx]+", short) and shortens(short, full[0].lower())
