"""Which words are English, by the 82,000 that symspellpy lists."""

import re
from functools import cache
from importlib.resources import files

_WORD = re.compile(r"[^\W\d_]+")


@cache
def english_words() -> frozenset[str]:
    """In lower case."""
    words_and_counts = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig").split()
    return frozenset(words_and_counts[::2])


def words_in(text: str) -> set[str]:
    """
    >>> sorted(words_in("Store/Commercial 2B"))
    ['b', 'commercial', 'store']
    """
    return set(_WORD.findall(text.lower()))
