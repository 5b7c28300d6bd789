"""Rows in one Arrow layout, whichever of DuckDB's Arrow settings are in force."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_OFFSET_BITS = 24
"""DuckDB keeps a TIMETZ's offset below its microseconds."""
_PLAIN = {pa.StringArray, pa.Int32Array, pa.Int64Array, pa.DoubleArray}
"""The commonest types, which need no look."""


def as_batch(rows: pa.StructArray) -> pa.RecordBatch:
    # `from_struct_array` aborts the process on a UNION field. DuckDB has already made a NULL row's fields NULL.
    if not rows.type.num_fields:
        return pa.RecordBatch.from_struct_array(rows)
    return pa.RecordBatch.from_arrays(_fields(rows), rows.type.names)


def _fields(rows: pa.StructArray) -> list[pa.Array]:
    fields = map(rows.field, range(rows.type.num_fields))
    return [array if type(array) in _PLAIN else _in_default_layout(array) for array in fields]


def _in_default_layout(array: pa.Array) -> pa.Array:
    """As DuckDB gives it by default. Arrow cannot pick rows from views, nor compute with extension types."""
    kind = array.type
    if isinstance(array, pa.ExtensionArray):
        return _from_extension(getattr(kind, "type_name", kind.extension_name), _in_default_layout(array.storage))
    if isinstance(array, pa.StringViewArray):
        return array.cast(pa.string())
    if isinstance(array, pa.StructArray) and kind.num_fields:
        return pa.StructArray.from_arrays(_fields(array), kind.names, mask=array.is_null())
    if isinstance(array, pa.Decimal32Array | pa.Decimal64Array):
        return array.cast(pa.decimal128(kind.precision, kind.scale))
    if isinstance(array, pa.BinaryViewArray) or (kind.num_fields and "_view" in str(kind)):
        return pc.if_else(array.is_valid(), b"", None)  # No detector looks into binary values or lists.
    return array


def _from_extension(name: str, stored: pa.Array) -> pa.Array:
    match name:
        case "arrow.bool8":
            return pc.not_equal(stored, 0)
        case "arrow.uuid":
            digits = pa.array([value and value.hex() for value in stored.to_pylist()], pa.string())
            return pc.replace_substring_regex(digits, "^(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-")
        case "hugeint":
            return stored.view(pa.decimal128(38, 0))
        case "time_tz":
            return pc.shift_right(stored.view(pa.uint64()), np.uint64(_OFFSET_BITS)).view(pa.time64("us"))
    return stored
