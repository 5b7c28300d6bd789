"""DLOF through SQL, on the types and columns that real tables have."""

import duckdb
import pytest

# Row 5 holds a number a thousand times too large.
AMOUNT = "(100 + hash(i) % 5000 / 100) * if(i = 5, 1000, 1)"


@pytest.mark.parametrize(
    "column",
    [
        f"({AMOUNT})::DECIMAL(12, 2)",
        f"({AMOUNT})::FLOAT",
        f"({AMOUNT})::HUGEINT",
        f"({AMOUNT})::UINTEGER",
        f"({AMOUNT})::VARCHAR",
        f"to_seconds({AMOUNT})",
    ],
)
def test_every_kind_of_number_is_judged(con, rows, column):
    con.execute(f"CREATE TABLE t AS SELECT i AS id, {column} AS x FROM range(2000) r(i)")
    assert rows("SELECT id, dlof_subspace FROM dlof_scores('t') WHERE dlof_is_outlier") == [(5, ["x"])]


def test_keys_codes_constants_and_empty_columns_are_skipped(con, rows):
    con.execute(f"""
        CREATE TABLE t AS
        SELECT i AS n, if(i % 500 = 0, 100, if(i % 7 = 0, 80, 0)) AS status, 3.5 AS fixed, NULL::DOUBLE AS nothing,
               {AMOUNT} AS x
        FROM range(2000) r(i)""")
    assert rows("SELECT n, map_keys(dlof_factors) FROM dlof_scores('t') WHERE dlof_is_outlier") == [(5, ["x"])]


@pytest.mark.parametrize("count", [200, 200_000])
def test_an_outlier_is_found_at_any_size(con, rows, count):
    con.execute(f"""
        CREATE TABLE t AS
        SELECT i AS id, if(i = 5, 45, x) AS size, if(i = 5, 20, 2 * x + hash(-i) % 100 / 100) AS weight
        FROM (SELECT i, 5 + hash(i) % 5000 / 100 AS x FROM range({count}) r(i))""")
    assert rows("SELECT id FROM dlof_scores('t') WHERE dlof_is_outlier") == [(5,)]


@pytest.mark.parametrize("options", ["segment_by := ['country', 'channel']", "method := 'paper', k := 10", "seed := 7"])
def test_a_stored_model_gives_what_learning_afresh_does(con, rows, options):
    con.execute(f"CALL dlof_train('orders', {options})")
    for function in ("dlof_scores", "dlof_types"):
        stored = rows(f"FROM {function}('orders', model := 'orders') ORDER BY id")
        assert stored == rows(f"FROM {function}('orders', {options}) ORDER BY id")
        assert 11 in [row[0] for row in stored]


def test_the_audit_reports_a_stored_models_outliers(con, rows):
    con.execute("CALL dlof_train('orders')")
    assert rows("SELECT record.id, kind FROM sqlad_explanations('orders', model := 'orders')") == [(11, "outlier")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("features := ['city']", "'city' holds no numbers"),
        ("features := ['mass']", "no column 'mass' for features"),
        ("features := ['size'], segment_by := ['size']", "take it out of one"),
        ("exclude := ['size', 'weight']", "no numeric column"),
    ],
)
def test_unusable_columns_are_named(rows, options, message):
    with pytest.raises(duckdb.Error, match=message):
        rows(f"FROM dlof_scores('orders', {options})")
