from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from numpy.typing import NDArray

from sqlad.arrays import Codes
from sqlad.columns.column import Role
from sqlad.errors import ModelError
from sqlad.store.document import decode, encode


@dataclass(frozen=True)
class Inner:
    role: Role
    bounds: tuple[float, ...]


@dataclass(frozen=True)
class Outer:
    codes: Codes
    words: pa.StringArray
    inner: tuple[Inner | None, ...]
    count: int
    weights: NDArray[np.float32] | None = None

    @cached_property
    def derived(self):
        return object()


OUTER = Outer(
    np.arange(6, dtype=np.int32).reshape(2, 3).T,
    pa.array(["secret", "é", None, ""]).slice(1),
    (Inner(Role.KEY, (-np.inf, np.float64(0.1))), None),
    np.int64(3),
    np.empty((0, 4), np.float32),
)


def test_fields_come_back_and_nothing_else_is_stored():
    assert OUTER.derived
    document = encode(OUTER)
    again = decode(document, Outer)
    assert again.codes.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert again.codes.flags.carray
    assert again.words.to_pylist() == ["é", None, ""]
    assert (again.inner, again.count, again.weights.shape) == (OUTER.inner, 3, (0, 4))
    assert again.inner[0].role is Role.KEY
    assert b"secret" not in document
    assert b"derived" not in document


@pytest.mark.parametrize("change", [{"codes": np.zeros(2, np.int64)}, {"words": pa.array([1])}])
def test_an_array_must_have_its_annotated_type(change):
    with pytest.raises(ModelError, match="an array of"):
        decode(encode(replace(OUTER, **change)), Outer)


def test_text_with_offsets_past_its_end_is_refused():
    fields = msgspec.msgpack.decode(encode(replace(OUTER, words=pa.array(["abc", "defg"]))))
    fields["words"] = fields["words"].replace(np.int32([0, 3, 7]).tobytes(), np.int32([0, 99, 7]).tobytes())
    with pytest.raises(msgspec.ValidationError, match="ffset"):
        decode(msgspec.msgpack.encode(fields), Outer)
