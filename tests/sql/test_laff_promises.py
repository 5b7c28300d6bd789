"""The interface's promises, on generated tables of awkward values and of every type that LAFF can read."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlad

AWKWARD = ["", " ", "NULL", "it's", '"', "\\", "'; --", "%", "a\nb", "a\0b", "東京", "É", "é", "1.0", "1", "$1", "?"]
CATEGORIES = [
    "k::VARCHAR",
    "k || '.50'",
    "'0' || k",
    "k % 2 = 0",
    "(k - 2)::TINYINT",
    "18446744073709551615::UBIGINT - k::UBIGINT",
    "170141183460469231731687303715884105::HUGEINT + k",
    "(k / 10 - 0.1)::FLOAT",
    "(k / 3 * 1e-7)::DOUBLE",
    "['nan', 'inf', '-inf', '-0.0', '1e300'][k + 1]::DOUBLE",
    "(k * 1.25 - 2)::DECIMAL(9, 3)",
    "(k * 1e-9)::DECIMAL(38, 12)",
    "['e', 'd', 'it''s', 'b', 'a'][k + 1]::ENUM('a', 'b', 'it''s', 'd', 'e')",
    "md5(k::VARCHAR)::UUID",
    "['infinity', '-infinity', '2020-02-29', '0044-03-15 (BC)', '12000-01-01'][k + 1]::DATE",
    "TIMESTAMP '2020-01-01' + to_milliseconds(k * 250)",
    "['infinity', '-infinity', '1500-01-01', '2020-01-01 01:02:03', '12000-01-01'][k + 1]::TIMESTAMP",
    "('2020-01-01 00:00:00.00000000' || k)::TIMESTAMP_NS",
    "(TIMESTAMP '2020-01-01' + to_hours(k))::TIMESTAMP_S",
    "TIMESTAMPTZ '2020-03-29 00:00:00+00' + to_hours(k)",
    "TIME '10:00' + to_milliseconds(k * 500)",
    "to_months(k::INTEGER) + to_milliseconds(k)",
    "('{\"k\": ' || k || '}')::JSON",
]
MEASURES = [
    "(k * 1000 + n)::INTEGER",
    "(k * 1000 + n) * 1_000_000_000_000_001",
    "(k + n / 1000)::FLOAT",
    "(k * 1e7 + n * 1001.1)::FLOAT",
    "(k + n / 997) * 1e-12",
    "if(n = 0, 'nan'::DOUBLE, if(n = 1, 'inf'::DOUBLE, k + n / 700))",
    "if(n < 20, -999, k * 1000 + n)",
    "(k - n / 1000)::DECIMAL(9, 3)",
    "(k + n / 997)::DECIMAL(38, 20)",
    "(k * 1000 + n)::VARCHAR",
    "DATE '2000-01-01' + (k * 1000 + n)::INTEGER",
    "to_seconds(k * 1000 + n)",
]


@pytest.fixture(scope="module")
def database():
    with sqlad.connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        yield connection


def make_table(con, seed, value, words=("north", "south", "east", "west", "centre"), rows=2500):
    """`a`, `b` and `value` all follow a hidden k. Each is wrong or NULL in a few rows."""
    rng = np.random.default_rng(seed)
    hidden = rng.integers(5, size=rows)

    def dirty():
        codes = np.where(rng.random(rows) < 0.006, rng.integers(5, size=rows), hidden)
        return pa.array(codes, mask=rng.random(rows) < 0.002)

    words = pa.array(words, pa.string())
    noise = rng.integers(400, size=rows)
    con.register(
        "made", pa.table({"id": range(rows), "a": words.take(dirty()), "b": dirty(), "k": dirty(), "n": noise})
    )
    con.execute(f"CREATE OR REPLACE TABLE t AS SELECT id, a, 'b' || b AS b, {value} AS value FROM made")


def assert_evidence_is_true(con):
    """Gives the columns that the findings are about or rest on."""
    found = con.execute(
        """SELECT DISTINCT f.column_name, f.suggested, f.evidence, f.context
           FROM (SELECT unnest(laff_check(t, 'm').findings) AS f FROM t)"""
    ).fetchall()
    assert found
    for column, suggested, evidence, _ in (finding for finding in found if finding[2]):
        holds = f"{column} IS NOT DISTINCT FROM cast_to_type(?::VARCHAR, {column})"
        counts = con.execute(
            f"SELECT count(*), count(*) FILTER ({holds}) FROM t WHERE {evidence['condition']}", [suggested]
        )
        assert counts.fetchall() == [(evidence["total"], evidence["agree"])], (evidence, suggested)
    return {name for column, _, _, context in found for name in (column, *context)}


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    words=st.lists(st.none() | st.sampled_from(AWKWARD) | st.text(max_size=5), min_size=5, max_size=5, unique=True),
    rule=st.sampled_from(["calibrated", "paper"]),
)
def test_evidence_is_true_for_awkward_values(database, seed, words, rule):
    make_table(database, seed, "k + n / 1000", words)
    database.execute("CALL laff_train(t, name := 'm', rule := ?, roles := {'a': 'category'})", [rule])
    assert_evidence_is_true(database)


@pytest.mark.parametrize("value", CATEGORIES)
def test_evidence_is_true_for_a_category_of_any_type(database, value):
    make_table(database, 0, value)
    database.execute("CALL laff_train(t, name := 'm', exclude := ['b'], roles := {'value': 'category'})")
    assert assert_evidence_is_true(database) == {"a", "value"}


@pytest.mark.parametrize("value", MEASURES)
def test_evidence_is_true_for_the_bins_of_any_number(database, value):
    make_table(database, 0, value)
    database.execute("CALL laff_train(t, name := 'm', exclude := ['b'], roles := {'value': 'measure'})")
    assert "a" in assert_evidence_is_true(database)


@settings(max_examples=6)
@given(seed=st.integers(0, 999), value=st.sampled_from(MEASURES), rule=st.sampled_from(["calibrated", "paper"]))
def test_a_result_depends_on_the_model_and_the_row_alone(database, seed, value, rule):
    make_table(database, seed, value)
    database.execute("CALL laff_train(t, name := 'm', rule := ?)", [rule])
    database.execute("UPDATE t SET a = a || chr(97 + (id % 5)::INTEGER) WHERE id % 200 = 0")

    def results(source):
        sql = f"SELECT id, (laff_check(t, 'm'), laff_predict(t, 'a', 'm')) FROM {source} t"
        return dict(database.execute(sql).fetchall())

    whole = results("t")
    flagged = [row for row, (checked, _) in whole.items() if checked["is_anomaly"]]
    assert flagged
    assert results("(FROM t ORDER BY hash(id))") == whole
    assert results("(SELECT value AS VALUE, 1 AS extra, b, a, id FROM t)") == whole
    for subset in ("id % 7 = 3", f"id IN {flagged}", *(f"id = {row}" for row in flagged[:3])):
        assert results(f"(FROM t WHERE {subset})").items() <= whole.items()
    for checked, _ in whole.values():
        scores = [finding["score"] for finding in checked["findings"]]
        assert checked["is_anomaly"] == bool(scores) == (checked["verdict"] == "anomaly")
        assert scores == sorted(scores, reverse=True)
        assert all(0 <= finding["confidence"] <= finding["score"] <= 1 for finding in checked["findings"])


@pytest.mark.parametrize("rule", ["calibrated", "paper"])
def test_results_survive_refitting_reloading_and_any_thread_count(tmp_path, rule):
    digest = "SELECT sum(hash(id, c)), count(*) FILTER (c.is_anomaly) FROM (SELECT id, laff_check(t, ?) AS c FROM t)"
    with sqlad.connect(tmp_path / "t.duckdb", config={"threads": 1}) as con:
        make_table(con, 0, "k + n / 1000", rows=130_000)
        con.execute("CALL laff_train(t, rule := ?, seed := 3)", [rule])
        first = con.execute(digest, ["t@1"]).fetchone()
    assert first[1] > 600  # About that many rows have a wrong `a`.
    with sqlad.connect(tmp_path / "t.duckdb", config={"threads": 4}) as con:
        con.execute("CALL laff_train(t, rule := ?, seed := 3)", [rule])
        assert con.execute(digest, ["t@1"]).fetchone() == con.execute(digest, ["t@2"]).fetchone() == first
