"""How `source`, `row`, `model` and the options are read, and what bad ones say."""

import re

import duckdb
import pytest

WRONG = [(7,), (11,), (12,)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM sqlad_anomalies(orders)",
        "SELECT id FROM sqlad_anomalies(memory.main.orders)",
        "WITH job AS (FROM orders) SELECT id FROM sqlad_anomalies(job)",
        "CREATE VIEW v AS FROM orders; SELECT id FROM sqlad_anomalies('v')",
        "BEGIN; CREATE TEMP TABLE staged AS FROM orders; SELECT id FROM sqlad_anomalies('staged')",
        "ATTACH ':memory:' AS far; CREATE TABLE far.t AS FROM orders; SELECT id FROM sqlad_anomalies('far.t')",
        "COPY orders TO '{folder}/o''s v1.2.csv'; SELECT id FROM sqlad_anomalies('{folder}/o''s v1.2.csv')",
        "COPY orders TO '{folder}/注文.parquet'; SELECT id FROM sqlad_anomalies('{folder}/*.parquet')",
        "SET VARIABLE t = 'orders'; SELECT id FROM sqlad_anomalies(getvariable('t'))",
        "SELECT id FROM sqlad_anomalies('orders') JOIN sqlad_anomalies('orders', seed := 1) USING (id)",
    ],
)
def test_a_source_is_anything_with_a_name(rows, tmp_path, sql):
    assert sorted(rows(sql.format(folder=tmp_path))) == WRONG


def test_a_source_may_be_a_frame_or_a_parameter(con, rows):
    con.register("frame", con.table("orders").df())
    assert rows("SELECT id FROM sqlad_anomalies(?, exclude := ?) ORDER BY id", "frame", ["channel"]) == WRONG


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CALL laff_train('orders', targets := ['citty'])", "no column 'citty' for targets"),
        ("CALL laff_train('orders', exclude := ['citty'])", "no column 'citty' for exclude"),
        ("CALL laff_train('orders', exclude := 3)", "exclude cannot be 3"),
        ("CALL laff_train('orders', roles := ['city'])", "roles cannot be"),
        ("CALL laff_train('orders', roles := {'city': 'town'})", "'town' is not a role"),
        ("CALL laff_train('orders', rule := 'best')", "best"),
        ("CALL laff_train('orders', seed := -1)", "seed cannot be -1"),
        ("CALL laff_train('orders', name := '')", "cannot be named"),
        ("CALL laff_train('orders', name := 'a@2')", "cannot be named"),
        ("CALL laff_train('orders', targets := [])", "targets is empty"),
        ("CALL laff_train('orders', targets := ['size'])", "only a category can be checked"),
        ("CALL laff_train('orders', targets := ['city'], exclude := ['city'])", "no column 'city' for targets"),
        ("CALL laff_train('orders', roles := {'citty': 'key'})", "no column 'citty' for roles"),
        ("CALL laff_train('orders', roles := {'city': 'measure'})", "not a number"),
        ("CALL laff_train('orders', top_n := 0)", "top_n"),
        ("CALL laff_train('orders', endorser_threshold := 2)", "endorser_threshold"),
        ("WITH gaps AS (SELECT NULL::VARCHAR AS city FROM orders) FROM laff_train(gaps)", "no categorical column"),
        ("SELECT laff_check(t, 'ordrs') FROM orders t", "no model 'ordrs'"),
        ("SELECT laff_predict(t, 'city', 'ordrs') FROM orders t", "no model 'ordrs'"),
        ("CALL dlof_train('orders', k := 1.5)", "k cannot be 1.5"),
        ("WITH none AS (FROM orders LIMIT 0) FROM sqlad_train(none)", "no rows"),
        ("WITH n AS (SELECT size FROM orders) FROM laff_train(n)", "categor"),
        ("WITH n AS (SELECT size FROM orders) FROM sqlad_train(n, exclude := 'size')", "Every column is excluded"),
        ("FROM sqlad_explanations('orders', model := 'orders')", "no model 'orders'; train one"),
        ("FROM sqlad_explanations('orders', model := 'orders', seed := 1)", "seed has no effect"),
        ("FROM dlof_scores('orders', model := 'orders', method := 'paper')", "method has no effect"),
        ("FROM sqlad_repaired('orders', min_confidence := 99)", "min_confidence is 99"),
        ('WITH n AS (SELECT city AS "É", country AS "é" FROM orders) FROM sqlad_summary(n)', "differ only in case"),
        ("SELECT laff_check(t) FROM orders t", "no LAFF model"),
        ("SELECT laff_check(id) FROM orders id", "takes a whole row"),
        ("SELECT dlof_check(t, 3) FROM orders t", "model cannot be 3"),
    ],
)
def test_bad_input_gets_one_sentence_and_stores_nothing(rows, sql, message):
    with pytest.raises(duckdb.InvalidInputException, match=message) as raised:
        rows(sql)
    assert re.fullmatch(r"Invalid Input Error: (?!Python).*\.", str(raised.value))
    assert rows("FROM sqlad.models") == []


def test_an_absent_source_is_named(rows):
    with pytest.raises(duckdb.CatalogException, match="ordrs"):
        rows("CALL laff_train('ordrs')")


def test_a_name_means_the_newest_version_that_has_each_method(rows):
    rows("CALL laff_train('orders', exclude := ['size', 'weight']); CALL dlof_train('orders', exclude := ['id'])")
    flagged = "SELECT id FROM sqlad_anomalies('orders', model := ?) ORDER BY id"
    assert rows(flagged, "Orders") == WRONG
    assert rows(flagged, "orders@1") == [(7,), (12,)]
    assert rows(flagged, "orders@2") == [(11,)]
    with pytest.raises(duckdb.Error, match="has no LAFF part"):
        rows("SELECT laff_check(t, 'orders@2') FROM orders t")
    with pytest.raises(duckdb.Error, match="choose from 'orders@2', 'orders@1'"):
        rows(flagged, "orders@3")


def test_a_row_picks_the_model_of_exactly_its_columns(rows):
    rows("CREATE VIEW narrow AS SELECT city, country, region FROM orders")
    rows("CALL laff_train(narrow); CALL laff_train(orders, targets := ['channel'])")
    flagged = "SELECT count(*) FROM {} t WHERE laff_check(t).is_anomaly"
    assert rows(flagged.format("narrow")) == [(2,)]
    assert rows(flagged.format("orders")) == [(0,)]
    with pytest.raises(duckdb.Error, match=r"Several models .* 'narrow', 'orders'"):
        rows(flagged.format("(SELECT *, 1 AS extra FROM orders)"))
    with pytest.raises(duckdb.Error, match=r"No model fits .*'narrow' needs 'region'"):
        rows(flagged.format("(SELECT city, country FROM narrow)"))


def test_model_and_column_may_differ_from_row_to_row(rows):
    rows("CALL laff_train(orders); CALL laff_train(orders, targets := ['channel'])")
    checked = "SELECT id FROM orders t WHERE laff_check(t, 'orders@' || (1 + id % 2)).is_anomaly"
    assert rows(checked) == [(12,)]
    predicted = """SELECT laff_predict({'city': 'Bonn'}, wanted, 'orders@1').candidates[1].value
                   FROM unnest(['country', NULL, 'region', 'country']) w(wanted)"""
    assert rows(predicted) == [("DE",), (None,), ("EUR-C",), ("DE",)]


@pytest.mark.parametrize(("column", "message"), [("citty", "no column 'citty'"), ("size", "only a category")])
def test_a_column_that_cannot_be_predicted_is_named(rows, column, message):
    rows("CALL laff_train(orders)")
    with pytest.raises(duckdb.Error, match=f"^Invalid Input Error: (?!Python).*{message}"):
        rows("SELECT laff_predict(t, ?) FROM orders t", column)


def test_a_prepared_statement_follows_new_versions(rows):
    rows("CALL laff_train(orders); PREPARE q AS SELECT count(*) FROM orders t WHERE laff_check(t).is_anomaly")
    assert rows("EXECUTE q") == [(2,)]
    assert rows("CALL laff_train(orders, targets := ['channel']); EXECUTE q") == [(0,)]


def test_a_missing_column_is_named_even_when_no_row_is_read(rows):
    rows("CALL sqlad_train(orders); CREATE VIEW narrow AS SELECT * EXCLUDE (country) FROM orders LIMIT 0")
    with pytest.raises(duckdb.Error, match="no column 'country'"):
        rows("FROM sqlad_explanations(narrow, model := 'orders')")


def test_every_function_has_an_example_that_runs(rows):
    listed = rows("SELECT function_name, description, example FROM sqlad_functions()")
    macros = "SELECT function_name FROM duckdb_functions() WHERE database_name = 'temp' ORDER BY 1"
    assert [(name,) for name, _, _ in listed] == rows(macros)
    rows("CALL sqlad_train('orders')")
    for name, description, example in listed:
        assert description.endswith(".")
        assert name in example
        rows(example)


@pytest.mark.parametrize(
    "setting",
    [
        "SET arrow_output_version = '1.4'; SET produce_arrow_string_view = true",
        "SET enable_external_access = false; SET lock_configuration = true",
        "SET integer_division = true; PRAGMA disable_optimizer",
    ],
)
def test_settings_change_no_result(rows, setting):
    rows(f"{setting}; CALL sqlad_train(orders)")
    assert rows("SELECT id FROM sqlad_anomalies(orders, model := 'orders')") == WRONG
    assert rows("SELECT id FROM orders t WHERE laff_check(t).is_anomaly") == [(7,), (12,)]


def test_a_file_is_not_taken_for_a_python_variable_named_like_its_ending(con, tmp_path):
    csv = tmp_path / "orders.csv"
    con.execute(f"COPY orders TO '{csv}'")
    found = con.execute("SELECT observed FROM sqlad_failures($1, train_on := $1)", [str(csv)]).fetchall()
    assert ("Lyno",) in found
    con.execute("CREATE SCHEMA raw; CREATE VIEW raw.json AS FROM orders")
    assert con.execute("""SELECT count(*) FROM dlof_scores('raw."json"')""").fetchall() == [(3000,)]
