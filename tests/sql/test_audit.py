import duckdb
import pyarrow as pa
import pytest

from sqlad.findings.detector import SAMPLE_ROWS

FUNCTIONS = ["sqlad_explanations", "sqlad_anomalies", "sqlad_summary", "sqlad_repaired"]
CHANGED = "SELECT id, city, country FROM (FROM sqlad_repaired('orders'{}) EXCEPT FROM orders) ORDER BY id"


def test_each_error_is_one_finding_on_its_cell(rows):
    found = rows("SELECT record.id, column_name, kind, suggested FROM sqlad_explanations('orders') ORDER BY 1")
    assert [found[0], found[1][::2], found[2]] == [
        (7, "country", "conflict", "FR"),
        (11, "outlier"),
        (12, "city", "typo", "Lyon"),
    ]


def test_a_row_with_two_errors_is_one_anomaly(rows):
    rows("UPDATE orders SET weight = 900 WHERE id = 12")
    ((score, columns, reason),) = rows("SELECT COLUMNS('sqlad_') FROM sqlad_anomalies('orders') WHERE id = 12")
    assert score > 0.9
    assert sorted(columns) == ["city", "weight"]
    assert "Lyno" in reason
    assert "900" in reason


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_stored_model_gives_the_same_results(rows, function):
    rows("INSERT INTO orders FROM orders WHERE id = 100; CALL sqlad_train('orders', exclude := ['channel'], seed := 3)")
    fresh = rows(f"FROM {function}('orders', exclude := ['channel'], seed := 3)")
    assert fresh
    assert rows(f"FROM {function}('orders', exclude := ['channel'], model := 'orders')") == fresh


def test_no_rows_give_no_results(rows):
    rows("CALL sqlad_train('orders'); DELETE FROM orders")
    for function in FUNCTIONS:
        assert rows(f"FROM {function}('orders')") == []
    assert rows("FROM sqlad_explanations('orders', model := 'orders')") == []


@pytest.mark.parametrize("size", [1, 6])
def test_a_few_rows_give_no_findings(rows, size):
    assert rows(f"DELETE FROM orders WHERE id >= {size}; FROM sqlad_explanations('orders')") == []


def test_rows_with_nulls_keep_their_identity(rows):
    rows("ALTER TABLE orders ADD empty VARCHAR; UPDATE orders SET channel = NULL WHERE id % 4 = 0")
    rows("INSERT INTO orders (id) VALUES (NULL)")
    source = rows("FROM orders")
    assert [row[:8] for row in rows("FROM dlof_scores(orders)")] == source
    assert {row[:8] for row in rows("FROM sqlad_anomalies(orders)")} <= set(source)
    assert source[12] in [tuple(record.values()) for (record,) in rows("SELECT record FROM sqlad_explanations(orders)")]
    assert rows("FROM sqlad_repaired(orders)")[13:] == source[13:]


def test_a_hidden_column_is_unknown_and_not_wrong(rows):
    rows("CALL sqlad_train('orders')")
    found = rows("SELECT record.id FROM sqlad_explanations('orders', model := 'orders', exclude := ['region'])")
    assert {(11,), (12,)} <= set(found) <= {(7,), (11,), (12,)}


def test_exclude_hides_a_column_of_a_stored_model(rows):
    rows("CALL sqlad_train('orders')")
    found = rows("FROM sqlad_explanations('orders', model := 'orders', exclude := ['CITY']) ORDER BY record.id")
    assert [finding[-1]["id"] for finding in found][-1] == 11
    assert "city" not in str(found)
    assert "Paris" not in str(found)


def test_the_summary_groups_like_findings_and_names_what_it_did_not_judge(rows):
    rows("UPDATE orders SET city = 'Lyno' WHERE id IN (18, 24); ALTER TABLE orders ADD tags INT[] DEFAULT [1]")
    lines = rows("SELECT column_name, kind, observed, suggested, affected_rows FROM sqlad_summary('orders')")
    assert lines[0] == ("city", "typo", "Lyno", "Lyon", 3)
    assert ("tags", "not_judged", None, None, None) in lines
    assert not {name for name, kind, *_ in lines if kind == "not_judged"} & {"city", "country", "weight"}


def test_table_level_lines_describe_the_source_and_not_the_training_rows(rows):
    rows("CALL sqlad_train('orders')")
    duplicates = "SELECT count(*) FROM sqlad_summary('orders', model := 'orders') WHERE kind LIKE 'duplicate%'"
    assert rows(duplicates) == [(0,)]
    assert rows(f"INSERT INTO orders FROM orders WHERE id BETWEEN 100 AND 104; {duplicates}") != [(0,)]


def test_gaps_are_filled_only_on_request(rows):
    rows("UPDATE orders SET country = NULL WHERE id = 8")
    assert rows(CHANGED.format(", min_confidence := 0.6")) == [(7, "Paris", "FR")]
    assert (8, "Bonn", "DE") in rows(CHANGED.format(", fill_gaps := true"))


def test_common_gaps_are_filled_where_the_rest_of_the_row_is_sure(rows):
    rows("UPDATE orders SET country = NULL WHERE id % 5 = 0; UPDATE orders SET channel = NULL WHERE id % 7 = 0")
    rows("UPDATE orders SET region = NULL WHERE region = 'ASIA'")
    filled = "SELECT count(country), count(channel), count(region) FROM sqlad_repaired('orders', fill_gaps := true)"
    assert rows(filled) == [(3000, 2571, 2000)]


def test_a_suggestion_that_the_type_cannot_hold_is_left_out(rows):
    rows("CALL sqlad_train('orders')")
    rows("CREATE TABLE one AS SELECT * REPLACE (city::ENUM('Lyno') AS city) FROM orders WHERE id = 12")
    assert rows("FROM sqlad_repaired(one, model := 'orders')") == rows("FROM one")


@pytest.mark.parametrize("train", ["laff_train(orders, rule := 'paper')", "dlof_train(orders, method := 'paper')"])
def test_a_paper_model_audits_but_does_not_repair(rows, train):
    assert rows(f"CALL {train}; FROM sqlad_explanations(orders, model := 'orders')")
    with pytest.raises(duckdb.Error, match="'paper' model"):
        rows("FROM sqlad_repaired(orders, model := 'orders')")


def test_one_version_serves_every_function(rows):
    rows("CALL sqlad_train('orders')")
    assert rows("SELECT id FROM orders t WHERE laff_check(t).is_anomaly") == [(7,), (12,)]
    assert rows("SELECT id FROM orders t WHERE dlof_check(t).is_outlier") == [(11,)]
    assert rows("SELECT id FROM dlof_types(orders, model := 'orders')") == [(11,)]
    assert rows("SELECT laff_predict({'city': 'Bonn'}, 'country').candidates[1].value") == [("DE",)]


def test_a_stored_model_reads_the_source_once(con, rows):
    rows("CALL sqlad_train('orders')")
    table = con.sql("FROM orders").to_arrow_table()
    con.register("stream", pa.RecordBatchReader.from_batches(table.schema, table.to_batches()))
    assert rows("SELECT id FROM sqlad_anomalies(stream, model := 'orders')") == [(7,), (11,), (12,)]


def test_a_table_larger_than_the_sample_gives_one_model_at_any_thread_count(rows):
    size = 3 * SAMPLE_ROWS
    rows(f"""CREATE TABLE big AS SELECT o.* REPLACE (n AS id)
             FROM range({size}) r(n) JOIN orders o ON o.id = n % 2982 + 18 ORDER BY n""")
    rows("UPDATE big SET city = 'Lyno' WHERE id = 0")
    rows("SET threads = 1; CALL sqlad_train(big); SET threads = 4; CALL sqlad_train(big)")
    assert rows("SELECT count(DISTINCT data), min(training_rows) FROM sqlad.models") == [(1, size)]
    assert rows("SELECT id FROM sqlad_anomalies(big, model := 'big')") == [(0,)]
    assert rows("SELECT id FROM sqlad_repaired(big, model := 'big')") == [(n,) for n in range(size)]


def test_a_large_view_that_changes_between_reads_is_judged_as_it_is_returned(rows):
    rows("CREATE TABLE many AS SELECT * REPLACE (id + 3000 * copy AS id) FROM orders, range(5) r(copy)")
    rows("CREATE VIEW changing AS SELECT * EXCLUDE copy FROM many WHERE id % 3000 = 7 OR random() < 0.99")
    rows("CREATE VIEW steady AS SELECT * EXCLUDE copy FROM many")
    for source in "changing", "steady":
        found = rows(f"SELECT record.id FROM sqlad_explanations('{source}') WHERE column_name = 'country' ORDER BY 1")
        assert found == [(7 + 3000 * copy,) for copy in range(5)]
