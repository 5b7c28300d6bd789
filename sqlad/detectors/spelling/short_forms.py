"""The values of a category that are short for another: 'SF', 'EA', 'PGH', '3+ Family Apt. Building'.

People shorten the values that they type often, while a real code of n letters matches one by chance. So for a code,

    odds = prior * share(v) * P(this form | v) / (2 / 15^n)

where v has nearly all the rows that it fits. The codes of a column speak for each other: those that match raise the
odds, and those that match nothing lower them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import exp, log

from sqlad.text.english import english_words
from sqlad.text.similarity import shortens

_LONGEST_CODE, _MOST_INITIALS = 3, 5
"""In letters. Longer values are mostly words of their own."""
_PRIOR_ODDS, _UNMATCHED, _LETTERS = 0.6, 0.3, 15
"""That a column mixes codes with what they stand for; the factor for each code with no expansion; and the letters
that words start with. Higher takes more codes for abbreviations."""
_BY_CONSONANTS = 0.1
"""The chance of one choice of a word's consonants, as 'MTG' is for 'MORTGAGE'. Higher matches more codes by luck."""
_ONE_EXPANSION = 0.8
"""Its share of the rows that a code fits, of which its typos have some. Lower guesses between real values."""
_MOST_ODDS = 6.0
"""Before the rows are compared. Higher lets the rows object less."""
_FEW_RIVALS, _MUCH_SHORTER = 30, 0.1
"""Among so many values, a short form with this share of its expansion's rows is no chance. Higher flags real words."""
_MOST_FRAMED = 200
"""Values that are the same but for one part, and are compared in quadratic time."""
_WORDS = re.compile(r"[^\W_]+\.?")


def short_forms(texts: Mapping[int, str], counts: Sequence[int], is_lower: bool) -> Iterator[tuple[int, int, float]]:
    """The places of each short form and its expansion, and the odds. `is_lower` is the column's case."""
    words = {place: _WORDS.findall(text) for place, text in texts.items()}
    codes = {
        place: code.lower()
        for place, text in texts.items()
        if len(code := text.strip().replace(".", "")) <= _LONGEST_CODE and code.isalpha()
        if code.isupper() or len(code) == 1 or (is_lower and code not in english_words())
    }
    if codes:
        longs = {at: own for at, own in words.items() if at not in codes and len(texts[at]) > 1}
        yield from _expanded(codes, longs, counts)
    yield from _shortened_words(words, counts)


def _expanded(
    codes: Mapping[int, str], words: Mapping[int, list[str]], counts: Sequence[int]
) -> Iterator[tuple[int, int, float]]:
    """Codes that are the initials of a value, or the start or the consonants of its one word."""
    fitting, rows = defaultdict[str, Counter[int]](Counter), sum(counts[place] for place in words)
    skeletons = {code for code in codes.values() if re.fullmatch(".[b-df-hj-np-tv-z]{2}", code)}
    for place, own in words.items():
        small = [word.lower().rstrip(".") for word in own]
        if len(small) > 1 and all(map(str.isalpha, small)):
            fitting["".join(word[0] for word in small)][place] = counts[place]
        elif len(small) == 1 and (word := small[0]).isalpha():
            for code in skeletons if _FEW_RIVALS * counts[place] >= rows and len(word) > _MOST_INITIALS else ():
                fitting[code][place] = round(_BY_CONSONANTS * counts[place]) * shortens(code, word)
            for size in range(1, min(_LONGEST_CODE + 1, max(len(word) - 1, 2))):
                fitting[word[:size]][place] = counts[place]
    ratios = {}
    for place, code in codes.items():
        for long, weight in fitting[code].most_common(1):
            if weight and weight >= _ONE_EXPANSION * fitting[code].total():
                ratios[place, long] = log(max(weight / rows, 1 / len(words)) * _LETTERS ** len(code) / 2)
    together = sum(max(ratio, 0) for ratio in ratios.values()) + (len(codes) - len(ratios)) * log(_UNMATCHED)
    for (place, long), ratio in ratios.items():
        yield place, long, min(_PRIOR_ODDS * exp(min(together + min(ratio, 0), 10)), _MOST_ODDS)


def _shortened_words(words: dict[int, list[str]], counts: Sequence[int]) -> Iterator[tuple[int, int, float]]:
    """Values that are the same but for a short form: 'Apt.', 'Rd' or 'QA' in place of its word or words.

    A mere start, such as 'Ave', may be a word of its own. It counts if it is rare, or other values have it too.
    """
    frames, rows = defaultdict(list), sum(counts)
    for place, own in words.items():
        small = tuple(word.lower() for word in own) if len(own) <= _LETTERS else ()
        for at in range(len(small)):
            for end in range(at + 1, min(at + _MOST_INITIALS, len(own) + 1)):
                frames[small[:at], small[end:]].append((place, own[at:end]))
    found = defaultdict(list)
    for frame, members in ((key, each) for key, each in frames.items() if 1 < len(each) <= _MOST_FRAMED):
        words_alone = [(place, part[0]) for place, part in members if len(part) == 1]
        for place, word in words_alone:
            is_a_code = frame == ((), ()) and len(word) <= _LONGEST_CODE and word.isupper()
            if 1 < len(word) <= _MOST_INITIALS + 1 and word[0].isalpha() and not is_a_code:
                alike = ((other, full) for other, full in members if full[0][0].lower() == word[0].lower())
                longs = [(other, " ".join(full).lower()) for other, full in alike if _stands_for(word, full)]
                if len(longs) == 1:
                    found[word.lower(), longs[0][1]].append((place, longs[0][0], len(words_alone)))
    for (short, full), pairs in found.items():
        is_marked, is_a_start = " " in full or short.endswith("."), full.startswith(short)
        lacks_vowels = re.fullmatch(r"[a-z][b-df-hj-np-tv-z]{1,3}", short)
        for place, long, rivals in pairs if is_marked or is_a_start or lacks_vowels else ():
            stands_out = rivals <= _FEW_RIVALS or (_FEW_RIVALS * counts[long] >= rows and short not in english_words())
            is_rare = counts[place] <= _MUCH_SHORTER * counts[long] and stands_out
            if is_marked or len(pairs) > 1 or (is_rare and 2 < len(short) <= _LONGEST_CODE + 1):
                yield place, long, _MOST_ODDS
            elif lacks_vowels:
                yield place, long, _MOST_ODDS / max(rivals - 1, 1)


def _stands_for(word: str, full: Sequence[str]) -> bool:
    short = word.rstrip(".").lower()
    if len(full) > 1:
        return word.isupper() and all(map(str.isalpha, full)) and short == "".join(each[0] for each in full).lower()
    is_longer = len(full[0].rstrip(".")) > len(short) + 1 and full[0].lower() != f"{short}es"
    return short.isalpha() and is_longer and not re.fullmatch("[ivx]+", short) and shortens(short, full[0].lower())
