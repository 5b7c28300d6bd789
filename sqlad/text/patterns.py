"""Regular expressions over Arrow text. They are in RE2's dialect, which DuckDB reads too."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Bools, text_bytes, to_bools

LETTER = r"[^\x00-@\[-`{-\x7f]"
"""Or any character beyond ASCII. Arrow would take milliseconds, at every call, to compile Unicode's own class."""
_SHORT = 24
"""In bytes."""


def matches(text: pa.StringArray, pattern: str) -> Bools:
    """False for NULL."""
    return to_bools(pc.match_substring_regex(text, pattern))


def matches_if_short(text: pa.StringArray, pattern: str, last: bytes, first: bytes | None = None) -> Bools:
    """A quick `matches`, for a pattern of short values whose `last` and `first` characters are among these."""
    ends, characters = text_bytes(text)
    if not len(characters):
        return matches(text, pattern)
    lengths = np.diff(ends)
    found = lengths <= _SHORT
    for allowed, places in (last, ends[1:] - 1), (first, ends[:-1]):
        if allowed is not None:
            is_allowed = np.zeros(256, np.bool_)
            is_allowed[list(allowed)] = True
            found &= is_allowed[characters.take(places, mode="clip")] | (lengths == 0)
    if text.null_count:
        found &= to_bools(text.is_valid())
    if found.any():
        encoded = text.filter(found).dictionary_encode()
        found[found] = matches(encoded.dictionary, pattern)[encoded.indices.to_numpy()]
    return found


def escaped(text: str) -> str:
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)
