"""Numbers in text: as programs write them, and as people do."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Floats
from sqlad.text.patterns import matches

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
ROUNDED_CODE = r"^\d([.,]\d{1,5})?E\+[12]\d$"
"""As a spreadsheet shows a whole number of twelve digits or more."""
CURRENCY_SIGNS = "$€£¥₹"
_STRAY_LETTER = r"\d[\d.]*[a-zA-Z][\d.]*|[a-zA-Z]\d[\d.]*"
_TRIMMED = rf"[{CURRENCY_SIGNS}]\d[\d.]*|\d[\d.]*( ?[*%{CURRENCY_SIGNS}]+| ?[a-z]{{2,6}}\.?| [a-zA-Z]+)"
DAMAGED_NUMBER = rf"^-?({_STRAY_LETTER}|{_TRIMMED}|\d+,\d\d?)$"
"""A number with a stray letter, a mark, a unit or a decimal comma."""
_AMOUNT = re.compile(
    rf"[{CURRENCY_SIGNS}]?\s*((?a:-?(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?))(?:\s*[{CURRENCY_SIGNS}%]|\s+[a-zA-Z.]+)?"
)


def parse_numbers(text: pa.StringArray) -> Floats:
    """NaN for all that is not a `NUMBER`, spaces around it aside."""
    # Most batches hold numbers alone, and the cast is much faster than the pattern. It also takes 'inf'.
    with suppress(pa.ArrowInvalid):
        if not np.isinf(numbers := to_floats(text)).any():
            return numbers
    text = pc.utf8_trim_whitespace(text)
    return to_floats(pc.if_else(matches(text, NUMBER), text, None))


def to_floats(array: pa.Array) -> Floats:
    """A copy, with NaN for NULL."""
    if isinstance(array, pa.StringArray | pa.BooleanArray) or pa.types.is_decimal(array.type):
        array = array.cast(pa.float64(), safe=False)
    return array.to_numpy(zero_copy_only=False).astype(np.float64)


def number_in(amount: str) -> str | None:
    """
    >>> number_in("$1,200.50"), number_in("12 oz"), number_in("12-14")
    ('1200.50', '12', None)
    """
    number = _AMOUNT.fullmatch(amount.strip())
    return number and number[1].replace(",", "")


def without_trailing_zeros(text: pa.StringArray) -> pa.StringArray:
    """
    >>> without_trailing_zeros(pa.array(["1.50", "2.00", "100", "1.5e10"])).to_pylist()
    ['1.5', '2', '100', '1.5e10']
    """
    has_some = pc.match_substring_regex(text, r"\.\d*0$")
    return pc.if_else(has_some, pc.ascii_rtrim(pc.ascii_rtrim(text, "0"), "."), text) if has_some.true_count else text
