"""Arrow arrays of any type as text and as numbers, so that equal values match across types."""

from decimal import Decimal, InvalidOperation

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Floats, to_bools
from sqlad.columns.column import Domain
from sqlad.errors import InputError
from sqlad.text.dates import DAY, parse_iso_times
from sqlad.text.numbers import parse_numbers, to_floats, without_trailing_zeros

MAX_VALUE_BYTES = 16 * 2**20

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
_DOMAINS = (
    (pa.types.is_string, Domain.TEXT),
    (pa.types.is_boolean, Domain.BOOLEAN),
    (pa.types.is_integer, Domain.INTEGER),
    (pa.types.is_floating, Domain.REAL),
    (pa.types.is_date, Domain.DATE),
    (pa.types.is_timestamp, Domain.TIMESTAMP),
    (pa.types.is_time, Domain.CLOCK),
    (pa.types.is_duration, Domain.DURATION),
    (pa.types.is_interval, Domain.DURATION),
)


def plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array in the plain layout of its values."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if isinstance(array, pa.DictionaryArray):
        array = array.dictionary_decode()
    if isinstance(array, pa.LargeStringArray | pa.StringViewArray | pa.NullArray):
        array = array.cast(pa.string())
    return array


def require_short(text: pa.StringArray, name: str) -> None:
    if (
        text.get_total_buffer_size() > MAX_VALUE_BYTES
        and (pc.max(pc.binary_length(text)).as_py() or 0) > MAX_VALUE_BYTES
    ):
        raise InputError(
            f"Column {name!r} has a value of over {MAX_VALUE_BYTES >> 20} MB, the limit for a value; "
            "exclude the column or shorten its values with left()."
        )


def domain_of(array: pa.Array) -> Domain:
    if pa.types.is_decimal(array.type):
        return Domain.REAL if array.type.scale else Domain.INTEGER
    return next((domain for holds, domain in _DOMAINS if holds(array.type)), Domain.OTHER)


def can_be_listed(array: pa.Array) -> bool:
    """Whether it holds numbers or times that Arrow can find the distinct values of."""
    domain = domain_of(array)
    return (domain.is_number or domain.is_time) and not pa.types.is_float16(array.type)


def as_text(array: pa.Array) -> pa.StringArray:
    """One spelling for each value: 1, 1.0 and the DECIMAL 1.00 are all '1'."""
    if isinstance(array, pa.StringArray):
        return array
    domain = domain_of(array)
    if domain is Domain.OTHER:
        return pa.nulls(len(array), pa.string())
    if domain is Domain.DURATION:
        return pc.binary_join_element_wise(as_text(pa.array(as_numbers(array), from_pandas=True)), "seconds", " ")
    if pa.types.is_floating(array.type):
        return _floats_as_text(array)
    if domain is Domain.TIMESTAMP and array.type.tz:
        # A zoned time is spelled in UTC, so that it does not depend on the connection's time zone.
        return pc.binary_join_element_wise(as_text(array.cast(pa.timestamp(array.type.unit))), "00", "+")
    text = array.cast(pa.string())
    if domain.is_time:
        numbers = as_numbers(array)
        text = pc.if_else(np.isinf(numbers), pc.if_else(numbers > 0, "infinity", "-infinity"), text)
    return without_trailing_zeros(text) if domain in (Domain.REAL, Domain.TIMESTAMP, Domain.CLOCK) else text


def can_hold(array: pa.Array, text: str) -> bool:
    """Whether the array's type has this very value. DuckDB's cast would round 22.48 to an integer without a word."""
    if isinstance(array, pa.DictionaryArray):
        return text in array.dictionary.to_pylist()
    if pa.types.is_time(array.type):
        return False  # It arrives without the offset that it may have, so a new value would get the wrong zone.
    if not domain_of(array).is_number:
        return True
    try:
        return Decimal(as_text(pa.array([text]).cast(array.type))[0].as_py()) == Decimal(text)
    except (pa.ArrowInvalid, InvalidOperation):
        return False


def _floats_as_text(array: pa.Array) -> pa.StringArray:
    """Whole numbers are spelled as integers are: Arrow alone gives '1e+10' and '-0'."""
    numbers = array.to_numpy(zero_copy_only=False)
    whole = (np.abs(numbers) < 2.0**53) & (numbers == np.trunc(numbers))
    integers = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
    return integers if whole.all() else pc.if_else(whole, integers, array.cast(pa.string()))


def as_numbers(array: pa.Array, domain: Domain = Domain.REAL) -> Floats:
    """NaN where there is no number. Times are seconds since 1970, and text is read as `domain`."""
    held = domain_of(array)
    if held is Domain.TEXT:
        return parse_iso_times(array) if domain.is_time else parse_numbers(array)
    if held is Domain.OTHER:
        return np.full(len(array), np.nan)
    if pa.types.is_interval(array.type):
        parts = np.frombuffer(array.buffers()[1], _INTERVAL, len(array), array.offset * _INTERVAL.itemsize)
        seconds = (parts["months"] * 30.0 + parts["days"]) * DAY + parts["nanoseconds"] / 1e9
        return np.where(to_bools(array.is_valid()), seconds, np.nan)
    if held.is_time or held is Domain.DURATION:
        return _seconds(array)
    # Through text, the FLOAT 5.11 is 5.11 and not 5.110000133.
    return to_floats(array.cast(pa.string()) if pa.types.is_float32(array.type) else array)


def _seconds(array: pa.Array) -> Floats:
    bits = array.type.bit_width
    ticks = to_floats(array.view(pa.int32() if bits == 32 else pa.int64()))
    # DuckDB's infinite dates are the ends of the integer range.
    ticks[np.abs(ticks) >= 2.0 ** (bits - 1) - 2] *= np.inf
    if pa.types.is_date32(array.type):
        return ticks * DAY
    return ticks / _TICKS_PER_SECOND[getattr(array.type, "unit", "ms")]
