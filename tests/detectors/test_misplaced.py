"""A value that fits another column, and not its own, is said to."""

import numpy as np
import pyarrow as pa
import pytest

from sqlad.columns.batch import Batch
from sqlad.columns.roles import describe_columns
from sqlad.detectors.misplaced import DETECTOR
from sqlad.findings.blame import assign_blame
from sqlad.findings.detector import Settings


@pytest.fixture
def shops():
    rng = np.random.default_rng(0)
    places = [("Lyon", "France"), ("Bonn", "Germany"), ("Osaka", "Japan"), ("Esch", "Luxembourg")]
    return [
        {
            "street": f"{rng.integers(1, 900)} {rng.choice(['Oak', 'Mill', 'High'])} Street",
            "city": places[i % 4][0],
            "country": places[i % 4][1],
            "phone": f"+{rng.integers(10, 99)} {rng.integers(100, 999)}-{rng.integers(1000, 9999)}",
            "status": str(rng.choice(["open", "closed"])),
        }
        for i in range(1000)
    ]


def found_in(records):
    rows = pa.RecordBatch.from_pylist(records)
    batch = Batch(rows, describe_columns(rows))
    findings = assign_blame(DETECTOR.plan(batch, Settings()).part.cell_checks(), batch)
    return {(row, f.column_name): f for row, f in zip(findings.rows.tolist(), findings.found, strict=True)}


@pytest.mark.parametrize("rows", [1, 100])
def test_two_swapped_columns_are_both_found(shops, rows):
    for shop in shops[:rows]:
        shop["city"], shop["country"] = shop["country"], shop["city"]
    found = found_in(shops)
    assert found.keys() == {(row, name) for row in range(rows) for name in ("city", "country")}
    assert found[0, "city"].suggested == "Lyon"
    assert found[0, "city"].reason == (
        "city is 'France', which looks like a value of country; the two seem swapped, since country is 'Lyon'"
    )


def test_a_street_under_city_is_found(shops):
    shops[4]["city"] = "12 Harbour Road"
    assert [f.reason for f in found_in(shops).values()] == [
        "city is '12 Harbour Road', which looks like a value of street"
    ]


def test_a_shifted_row_is_found(shops):
    shop = shops[8]
    shop.update(city=shop["country"], country=shop["phone"], phone=shop["status"], status=None)
    found = found_in(shops)
    assert found.keys() == {(8, "city"), (8, "country"), (8, "phone")}
    assert all("shifted to the left" in finding.reason for finding in found.values())


def test_a_name_that_two_columns_share_is_left_alone(shops):
    shops[3]["city"] = shops[7]["city"] = "Luxembourg"
    assert found_in(shops) == {}


def test_odd_cells_that_lie_apart_are_no_shift(shops):
    shops[8].update(city="France", phone="open")
    assert [f.reason for f in found_in(shops).values()] == ["city is 'France', which looks like a value of country"]


def test_a_catch_all_is_at_home_in_any_column(shops):
    for shop in shops[:100]:
        shop["status"] = "Other"
    shops[500]["city"] = "Other"
    assert found_in(shops) == {}


def test_two_flags_that_exclude_each_other_are_not_swapped():
    rows = [{"stent": "1_yes" if i % 20 else "0_no", "precut": "0_no" if i % 20 else "1_yes"} for i in range(1000)]
    assert found_in(rows) == {}


def test_two_columns_that_draw_on_one_long_list_are_not_swapped(rng):
    """In the sample, chance makes some accounts common in one column, and leaves them out of the other."""
    ends = np.char.add("account-", rng.integers(32_000, size=(2, 600_000)).astype(str))
    rows = pa.record_batch({"sender": ends[0], "receiver": ends[1]})
    batch = Batch(rows, describe_columns(rows))
    part = DETECTOR.plan(batch, Settings()).part
    assert not assign_blame(part.cell_checks(), batch).found
