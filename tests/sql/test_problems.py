"""Each line of the summary can be checked by plain SQL, and problems without a wrong cell fail a table too."""

import pytest

DIRT = """
UPDATE orders SET city = 'Lyno' WHERE id IN (18, 24);
UPDATE orders SET country = NULL WHERE id = 40;
UPDATE orders SET region = 'EUR-C' WHERE id IN (60, 61);
UPDATE orders SET channel = 'N/A' WHERE id % 9 = 4;
UPDATE orders SET weight = weight * 1000 WHERE id IN (70, 80);
UPDATE orders SET weight = NULL WHERE id = 100;
INSERT INTO orders FROM orders WHERE id BETWEEN 100 AND 104;
UPDATE orders SET id = 300 WHERE id = 301;
UPDATE orders SET id = NULL WHERE id = 302
"""


@pytest.mark.parametrize("exclude", [[], ["id"]])
def test_a_condition_selects_exactly_the_affected_rows(rows, exclude):
    rows(DIRT)
    lines = rows(f"SELECT kind, affected_rows, condition, score FROM sqlad_summary('orders', exclude := {exclude})")
    assert {"typo", "conflict", "outlier", "missing", "duplicate"} <= {kind for kind, _, where, _ in lines if where}
    for _, affected, condition, score in lines:
        assert condition or score is None
        assert not condition or rows(f"SELECT count(*) FROM orders WHERE {condition}") == [(affected,)]


def test_a_repeated_typo_is_selected_by_its_value(rows):
    rows(DIRT)
    assert rows("SELECT condition FROM sqlad_summary(orders) WHERE kind = 'typo'") == [("\"city\" = 'Lyno'",)]


def test_no_limit_excuses_a_duplicate_but_feedback_does(rows):
    rows("INSERT INTO orders FROM orders WHERE id BETWEEN 100 AND 104")
    failures = "SELECT kind, affected_rows FROM sqlad_failures(orders, max_share := 1)"
    assert rows(failures) == [("duplicate", 10)]
    rows("INSERT INTO sqlad.accepted (kind) VALUES ('duplicate')")
    assert rows(failures) == []


def test_a_remark_fails_nothing(rows):
    rows("DELETE FROM orders WHERE id IN (7, 11, 12); UPDATE orders SET channel = 'N/A' WHERE id % 9 = 4")
    assert rows("SELECT score FROM sqlad_summary(orders) WHERE observed = 'N/A'") == [(None,)]
    assert rows("FROM sqlad_failures(orders)") == []


@pytest.mark.parametrize("kind", ["VARCHAR COLLATE NOCASE", "ENUM ('EXETER', 'Exeter', 'Bath')"])
def test_a_condition_leaves_out_the_right_rows_whatever_the_collation(rows, kind):
    rows(f"CREATE TABLE t (town {kind})")
    rows("INSERT INTO t SELECT if(n < 30, 'EXETER', ['Exeter', 'Bath'][n % 2 + 1]) FROM range(3000) r(n)")
    ((condition,),) = rows("SELECT condition FROM sqlad_summary(t) WHERE kind = 'typo'")
    assert rows(f"SELECT count(*) FROM t WHERE {condition}") == [(30,)]
