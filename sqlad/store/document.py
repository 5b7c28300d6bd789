"""Frozen dataclasses as MessagePack. The annotations are the schema, down to the dtype of each array."""

from typing import Any, TypeVar, get_args, get_origin

import msgspec
import numpy as np
import pyarrow as pa

from sqlad.errors import require

Stored = TypeVar("Stored")


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_encode_array)


def decode(document: bytes | memoryview, kind: type[Stored]) -> Stored:
    return msgspec.msgpack.decode(document, type=kind, dec_hook=_decode_array)


def _encode_array(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, pa.Array):
        # Concatenating drops whatever else the array's buffers hold, such as the rows around a slice.
        batch, sink = pa.record_batch([pa.concat_arrays([value])], ["values"]), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        return sink.getvalue().to_pybytes()
    raise NotImplementedError(f"A model cannot hold a {type(value).__name__}.")


def _decode_array(kind: Any, held: Any) -> object:
    if (get_origin(kind) or kind) is np.ndarray:
        return _numpy_array(kind, *msgspec.convert(held, tuple[str, tuple[int, ...], bytes]))
    array = pa.ipc.open_stream(pa.py_buffer(held)).read_next_batch().column(0)
    array.validate(full=True)
    require(isinstance(array, kind), f"an array of {array.type} in place of a {kind.__name__}")
    return array


def _numpy_array(kind: Any, held: str, shape: tuple[int, ...], data: bytes) -> np.ndarray:
    _, annotated = get_args(kind)
    dtype = np.dtype(*get_args(annotated))
    require(held == dtype.str, f"an array of {held} in place of {dtype.str}")
    # The copy is aligned and writable like the array that was stored, so kernels need no second signature.
    return np.frombuffer(data, dtype).reshape(shape).copy()
