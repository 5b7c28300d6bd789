"""Text that holds no value: blanks, and the words that stand for NULL."""

import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Bools, to_bools
from sqlad.text.patterns import escaped, matches_if_short

RARE_GAPS = 0.002
"""The share of gaps up to which they are suspect by themselves. Higher flags the gaps of optional columns."""
NULL_WORDS = ("", "?", ".", "-", "--", "n/a", "#n/a", "na", "nan", "null", "\\n")
"""In lower case, and trimmed."""
FILLED_WITH_A_DIGIT = r"^\(?(0[ ()-]*){5,}$|^\(?(9[ ()-]*){7,}$"
_NOT = "available", "specified", "known", "given", "provided", "recorded"
_WORDS = ("unknown", "unspecified", "undefined", "no data", "tbd", *(f"not {word}" for word in _NOT))
_SENTINEL = (
    rf"(?i)^\s*({'|'.join(map(escaped, NULL_WORDS + _WORDS))}|[*?._-]{{2,}}|x{{4,}}|xxx[x -]+|<null>|\(null\))\s*$"
)
_FIRST, _LAST = b" \t?.-#\\*_<(nNuUtTxX", b" \t?.-*_>)aAnNlLdDeExX"


def are_gaps(text: pa.StringArray) -> Bools:
    """NULL or blank."""
    return ~to_bools(pc.not_equal(pc.utf8_trim_whitespace(text), ""))


def are_sentinels(text: pa.StringArray, with_digits: bool = True) -> Bools:
    """All that `stands_for_null`, and what people type for want of a value, such as 'unknown', '***' or '00000'."""
    found = matches_if_short(text, _SENTINEL, _LAST, _FIRST)
    return found | matches_if_short(text, FILLED_WITH_A_DIGIT, b"09", b"09(") if with_digits else found


def stands_for_null(text: pa.StringArray) -> Bools:
    """Text such as '' or 'N/A'. NULL itself is not included."""
    return to_bools(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(text)), pa.array(NULL_WORDS)))
