import numpy as np
import pyarrow as pa

from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.value_test import ValueTest
from sqlad.text.patterns import matches


def test_it_asks_once_about_a_value_and_is_right_after_it_has_forgotten(rng):
    asked = []

    def ends_in_seven(texts):
        asked.append(len(texts))
        return matches(texts, "7$")

    test, columns = ValueTest(ends_in_seven), [Column("code", Role.CATEGORY, "", Domain.TEXT)]
    for values in 10, 10, 50_000, 50_000, 10:
        numbers = rng.integers(values, size=20_000)
        batch = Batch(pa.record_batch({"code": numbers.astype(str)}), columns)
        assert np.array_equal(test(batch, 0), numbers % 10 == 7)
    assert asked[0] == 10 < asked[1]
