"""The words of a column's values, for the typos in values that never repeat."""

from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Bools, Codes, Ints, Keys, kernel, text_bytes, to_bools
from sqlad.detectors.spelling.channel import ChannelFit, Guesses, Vocabulary
from sqlad.detectors.spelling.dictionary import are_mostly_listed
from sqlad.stats.hashing import KeyTable
from sqlad.text.english import english_words

_SHORTEST = 3
"""Shorter words are nearly all one edit from another."""
_FEWEST_REPEATS = 0.2
"""The share of a column's words that must repeat. Lower also searches codes, which takes long and finds nothing."""
_BORROWED, _WELL_KNOWN = 2_000, 3
"""The words that other columns lend, and the values that must hold each. More and rarer lend some typos too."""
_IN_WORD = np.array([code > 127 or chr(code).isalnum() for code in range(256)])
_WORD_BYTES = np.where(_IN_WORD, np.arange(256), ord(" ")).astype(np.uint8)
_SMALL_BYTES = np.frombuffer(_WORD_BYTES.tobytes().lower(), np.uint8)
_PROBED_TEXTS, _FEWEST_FRAGMENTS, _FRAGMENTS = 2_000, 20, 0.5
"""The texts that are read, and the fragments and their share of the distinct words at one end, which show that a
column is cut there. Lower takes abbreviations for fragments."""


class Cut(NamedTuple):
    """The ends at which a column's values are cut from longer text, mostly in the middle of a word."""

    start: bool = False
    end: bool = False

    @classmethod
    def of(cls, texts: pa.StringArray) -> "Cut":
        words, owners = split(texts[:: len(texts) // _PROBED_TEXTS + 1], cls())
        words, (is_first, is_last) = pc.utf8_lower(words), _at_the_ends(owners)
        firsts, inner, lasts = (words.filter(at).unique() for at in (is_first, ~is_first & ~is_last, is_last))
        backwards = (pc.utf8_reverse(each).to_pylist() for each in (firsts, inner))
        return cls(_mostly_begin(*backwards), _mostly_begin(lasts.to_pylist(), inner.to_pylist()))


def _mostly_begin(parts: Sequence[str], words: Sequence[str]) -> bool:
    known, ordered = set(words), sorted(words)
    following = ((part, ordered[(at := bisect(ordered, part)) : at + 1]) for part in parts if part not in known)
    fragments = sum(word.startswith(part) for part, next_ones in following for word in next_ones)
    return fragments >= max(_FEWEST_FRAGMENTS, _FRAGMENTS * len(parts))


def _at_the_ends(owners: Ints | Codes) -> tuple[Bools, Bools]:
    """Which words are the first of their text, and which the last."""
    changes = np.ones(len(owners) + 1, np.bool_)
    changes[1:-1] = owners[1:] != owners[:-1]
    return changes[:-1], changes[1:]


def _whole(owners: Ints | Codes, cut: Cut) -> Bools:
    is_first, is_last = _at_the_ends(owners)
    return ~((is_first & cut.start) | (is_last & cut.end))


def split(texts: pa.StringArray, cut: Cut) -> tuple[pa.StringArray, Ints]:
    """The whole words of letters alone, and the place of the text that each is from."""
    # Bytes are translated, since Arrow takes milliseconds to compile a pattern for letters.
    _, offsets, data = texts.buffers()
    spaced = pa.py_buffer(_WORD_BYTES[np.frombuffer(data or b"", np.uint8)])
    lists = pc.utf8_split_whitespace(pa.StringArray.from_buffers(len(texts), offsets, spaced, offset=texts.offset))
    words = lists.flatten()
    kept, owners = to_bools(pc.utf8_is_alpha(words)), pc.list_parent_indices(lists).to_numpy()
    kept[kept] = _whole(owners[kept], cut)
    return words.filter(kept), owners[kept]


class WordScreen:
    """Clears, without copying a word, the texts whose words are all known and not doubted."""

    def __init__(self, vocabulary: Vocabulary, cut: Cut, least_odds: float) -> None:
        is_clear = (vocabulary.odds < least_odds) | (pc.utf8_length(vocabulary.texts).to_numpy() < _SHORTEST)
        self._clear, self._cut = KeyTable(_word_keys(vocabulary.texts.filter(is_clear))[0], room=4096), cut

    def may_hold_a_typo(self, texts: pa.StringArray) -> Bools:
        (keys, owners), found = _word_keys(texts), np.zeros(len(texts), np.bool_)
        found[owners[(self._clear.find(keys) < 0) & _whole(owners, self._cut)]] = True
        return found


def _word_keys(texts: pa.StringArray) -> tuple[Keys, Codes]:
    starts, data = text_bytes(texts)
    room = (starts[-1] - starts[0] + len(texts)) // 2 + 1
    keys, owners = np.empty(room, np.uint64), np.empty(room, np.int32)
    size = _hash_words(starts, data, _SMALL_BYTES, keys, owners)
    return keys[:size], owners[:size]


@kernel
def _hash_words(starts: Codes, data: np.ndarray, small: np.ndarray, keys: Keys, owners: Codes) -> int:
    """Of those without a digit. It has no branch, since the ends of words cannot be predicted."""
    size = np.uint64(0)
    for text in range(len(starts) - 1):
        key, has_digit = np.uint64(0), False
        for at in range(starts[text], starts[text + 1]):
            byte = np.uint64(small[data[np.uint64(at)]])
            goes_on = byte != 32
            keys[size], owners[size] = key, text
            size += np.uint64((key != 0) & (not goes_on) & (not has_digit))
            key = (key * np.uint64(257) + byte) * np.uint64(goes_on)
            has_digit = (has_digit | (byte < 64)) & goes_on
        keys[size], owners[size] = key, text
        size += np.uint64((key != 0) & (not has_digit))
    return int(size)


def count_words(texts: pa.StringArray, cut: Cut) -> Counter[str]:
    """In lower case. Each of `texts` counts once, however many rows hold it."""
    words, counts = pc.value_counts(pc.utf8_lower(split(texts, cut)[0])).flatten()
    return Counter(dict(sorted(zip(words.to_pylist(), counts.to_pylist(), strict=True))))


def start_fits(
    texts: Mapping[int, pa.StringArray], repeating: Mapping[int, pa.StringArray], cuts: Mapping[int, Cut]
) -> dict[int, tuple[ChannelFit, int]]:
    """For the columns whose words repeat, each with the number of words that are worth keeping.

    An English word is as good as repeated if it is part of a value that is `repeating`.
    """
    counted, fits = {column: count_words(values, cuts[column]) for column, values in texts.items()}, {}
    for column, own in (each for each in counted.items() if are_mostly_listed(each[1])):
        parts = count_words(repeating[column].filter(~to_bools(pc.utf8_is_alpha(repeating[column]))), cuts[column])
        own.update([word for word in parts if own[word] == 1 and word in english_words()])
    common = {column: Counter(dict(words.most_common(_BORROWED))) for column, words in counted.items()}
    table = sum(common.values(), Counter[str]())
    for column, own in counted.items():
        if sum(count for count in own.values() if count > 1) > _FEWEST_REPEATS * own.total():
            lent = (table - common[column]).most_common(_BORROWED)
            known = own | Counter({word: _WELL_KNOWN for word, count in lent if count >= _WELL_KNOWN})
            words = sorted(known, key=lambda word: (-known[word], word))
            counts, own_counts = (np.array([each[word] for word in words]) for each in (known, own))
            length = pc.mean(pc.utf8_length(texts[column])).as_py()
            fits[column] = ChannelFit(pa.array(words), counts, length, own_counts), int((counts > 1).sum())
    return fits


def worst_words(vocabulary: Vocabulary, texts: pa.StringArray, cut: Cut) -> tuple[Guesses, list[str], Ints]:
    """The likeliest typo in each of the texts that have a doubtful word, that word, and those texts' places."""
    words, owners = split(texts, cut)
    encoded = pc.utf8_lower(words).dictionary_encode()
    guesses, which = vocabulary.guess(encoded.dictionary), encoded.indices.to_numpy()
    odds = (guesses.odds * (pc.utf8_length(encoded.dictionary).to_numpy() >= _SHORTEST))[which]
    doubted = np.flatnonzero(odds > 0)
    doubted = doubted[np.argsort(-odds[doubted], kind="stable")]
    places, firsts = np.unique(owners[doubted], return_index=True)
    worst = doubted[firsts]
    return Guesses._make(array[which[worst]] for array in guesses), words.take(worst).to_pylist(), places
